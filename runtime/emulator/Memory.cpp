//===- Memory.cpp - The emulated devices' memory --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "emulator/Memory.h"

#include <algorithm>
#include <cstring>

using namespace tensorx::runtime;
using namespace tensorx::runtime::emulator;

void *Memory::allocate(size_t bytes, int device, cu::Handle from) {
  constexpr size_t kAlignment = 256, kMaxPoisoned = size_t(64) << 20;
  constexpr size_t kCapacity = size_t(1) << 46;
  // The untouched second half is for LAPACK, which may read past a matrix.
  auto *storage =
      static_cast<char *>(bytes < kCapacity ? std::malloc(2 * bytes) : nullptr);
  if (!storage)
    return nullptr;
  // A result that is never written must not look like zeros.
  std::memset(storage, 0xa5, std::min(bytes, kMaxPoisoned));
  uintptr_t address = nextAddress;
  nextAddress += (bytes / kAlignment + 2) * kAlignment;
  std::shared_ptr<Pool> pool = from ? pools.at(from) : nullptr;
  allocations.emplace(address, Allocation{{address, bytes, device, storage},
                                          {storage, std::free},
                                          pool});
  ++counters.liveObjects;
  if (pool) {
    pool->usedBytes += bytes;
    bytes = std::max(pool->usedBytes, pool->heldBytes) - pool->heldBytes;
    pool->heldBytes += bytes;
  }
  counters.heldBytes += bytes;
  return reinterpret_cast<void *>(address);
}

bool Memory::release(const void *address) {
  auto node = allocations.extract(reinterpret_cast<uintptr_t>(address));
  if (!node)
    return false;
  std::fill(std::begin(recent), std::end(recent), Range());
  --counters.liveObjects;
  size_t bytes = node.mapped().range.bytes;
  if (Pool *pool = node.mapped().pool.get()) {
    pool->usedBytes -= bytes;
    if (pools.count(pool) == 0)
      trim(*pool, 0);
  } else {
    counters.heldBytes -= bytes;
  }
  return true;
}

char *Memory::search(uintptr_t address, size_t bytes, int device) {
  auto next = allocations.upper_bound(address);
  if (next == allocations.begin())
    return nullptr;
  Range &range = recent[numSearches++ % std::size(recent)];
  range = std::prev(next)->second.range;
  return range.find(address, bytes, device);
}

cu::Handle Memory::createPool() {
  auto pool = std::make_shared<Pool>();
  ++counters.liveObjects;
  return pools.emplace(pool.get(), pool).first->first;
}

void Memory::destroyPool(cu::Handle pool) {
  trim(getPool(pool), 0);
  counters.liveObjects -= pools.erase(pool);
}

void Memory::trim(Pool &pool, uint64_t bytes) {
  uint64_t kept = std::clamp(bytes, pool.usedBytes, pool.heldBytes);
  counters.heldBytes -= pool.heldBytes - kept;
  pool.heldBytes = kept;
}

void Memory::trimToThresholds() {
  for (auto &[handle, pool] : pools)
    trim(*pool, pool->releaseThreshold);
}
