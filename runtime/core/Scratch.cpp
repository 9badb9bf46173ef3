//===- Scratch.cpp - The temporaries of one call --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "core/Scratch.h"

#include "core/Context.h"

#include <cstdlib>

using namespace tensorx::runtime;

void *Scratch::obtain(const Block &block) {
  if (block.memory == TxMemoryDevice)
    return context.getDevice().getMemory().allocate(block.bytes);
  if (block.memory == TxMemoryPinned)
    return context.getDevice().getMemory().allocatePinned(block.bytes);
  const TxAllocator &allocator = context.options.hostAllocator;
  void *address = allocator.allocate ? allocator.allocate(allocator.state,
                                                          block.bytes, nullptr)
                                     : std::malloc(block.bytes);
  if (!address)
    fail(TxErrorOutOfMemory, "out of host memory for ", block.bytes, " bytes");
  return address;
}

void Scratch::giveBack(void *address, const Block &block) noexcept {
  const TxAllocator &allocator = context.options.hostAllocator;
  if (block.memory == TxMemoryDevice)
    context.device->getMemory().release(address, block.bytes);
  else if (block.memory == TxMemoryPinned)
    context.device->getMemory().releasePinned(address, block.bytes);
  else if (allocator.release)
    allocator.release(allocator.state, address, nullptr);
  else
    std::free(address);
}

void *Scratch::allocate(TxMemory memory, int64_t count, int64_t elementBytes) {
  Block block = {memory, 0};
  if (count < 0 || __builtin_mul_overflow(count, elementBytes, &block.bytes))
    fail(TxErrorOutOfMemory,
         "out of memory: the size of a temporary overflows");
  if (block.bytes == 0)
    return nullptr;
  void *address = obtain(block);
  try {
    blocks.emplace(address, block);
  } catch (...) {
    giveBack(address, block);
    throw;
  }
  heldBytes += block.bytes;
  TxStatistics &statistics = context.statistics;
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
  giveBack(address, found->second);
  blocks.erase(found);
}

void Scratch::releaseAll() noexcept {
  while (!blocks.empty())
    release(blocks.begin()->first);
}
