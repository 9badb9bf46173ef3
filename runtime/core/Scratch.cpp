//===- Scratch.cpp - The temporaries of one call --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "core/Scratch.h"

#include "core/Error.h"

#include <algorithm>

using namespace tensorx::runtime;

void *Scratch::allocate(TxMemory memory, int64_t count, int64_t elementBytes) {
  Block block = {memory, 0};
  if (count < 0 || __builtin_mul_overflow(count, elementBytes, &block.bytes))
    fail(TxErrorOutOfMemory,
         "out of memory: the size of a temporary overflows");
  if (block.bytes == 0)
    return nullptr;
  void *address = source.obtain(memory, block.bytes);
  try {
    blocks.emplace(address, block);
  } catch (...) {
    source.giveBack(memory, address, block.bytes);
    throw;
  }
  heldBytes += block.bytes;

  ++statistics.scratchAllocations;
  statistics.peakScratchBytes =
      std::max(statistics.peakScratchBytes, heldBytes);
  return address;
}

void Scratch::release(void *address) noexcept {
  auto found = blocks.find(address);
  if (found == blocks.end())
    return;
  heldBytes -= found->second.bytes;
  source.giveBack(found->second.memory, address, found->second.bytes);
  blocks.erase(found);
}

void Scratch::releaseAll() noexcept {
  while (!blocks.empty())
    release(blocks.begin()->first);
}
