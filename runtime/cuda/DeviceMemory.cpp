//===- DeviceMemory.cpp - Device and pinned scratch memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/DeviceMemory.h"

using namespace tensorx::runtime;

/// Rounds up by at most a quarter, so that a growing tensor reuses its blocks
/// and leaves only a geometric series of them behind.
static size_t roundSize(size_t bytes) {
  size_t step = 512;
  while (step <= bytes / 8)
    step *= 2;
  return (bytes + step - 1) / step * step;
}

void DeviceMemory::Cache::shrinkTo(size_t limit) noexcept {
  while (bytes > limit && !isInGraph) {
    auto largest = blocks.extract(std::prev(blocks.end()));
    giveBack(largest.mapped());
    bytes -= largest.key();
  }
}

/// Pending work of this stream may still use a kept block.
void DeviceMemory::shrink(Cache &cache, size_t limit) noexcept {
  if (cache.bytes <= limit || cache.isInGraph)
    return;
  driver.cuStreamSynchronize(stream);
  cache.shrinkTo(limit);
}

void *DeviceMemory::take(Cache &cache, size_t bytes) {
  size_t size = roundSize(bytes);
  if (auto block = cache.blocks.extract(size)) {
    cache.bytes -= size;
    return block.mapped();
  }
  void *address = nullptr;
  int result = cache.obtain(&address, size);
  if (result == cu::kErrorOutOfMemory && cache.bytes > 0) {
    shrink(cache, 0);
    result = cache.obtain(&address, size);
  }
  driver.checkAllocation(result, bytes);
  return address;
}

void DeviceMemory::keep(Cache &cache, void *address, size_t bytes) noexcept {
  try {
    cache.bytes += cache.blocks.emplace(roundSize(bytes), address)->first;
  } catch (const std::bad_alloc &) {
    cache.giveBack(address);
  }
  shrink(cache, kMaxKeptBytes);
}

void DeviceMemory::prepare() {
  if (!isPrepared)
    pool = device.getPool();
  isPrepared = true;
}

void *DeviceMemory::allocate(size_t bytes) {
  void *address = nullptr;
  if (allocator.allocate) {
    address = allocator.allocate(allocator.state, bytes, stream);
    driver.checkAllocation(address ? cu::kSuccess : cu::kErrorOutOfMemory,
                           bytes);
    return address;
  }
  if (!pool)
    return take(plain, bytes);
  driver.checkAllocation(
      driver.cuMemAllocFromPoolAsync(&address, bytes, pool, stream), bytes);
  return address;
}

void DeviceMemory::release(void *address, size_t bytes) noexcept {
  if (allocator.release) {
    allocator.release(allocator.state, address, stream);
  } else if (!pool) {
    keep(plain, address, bytes);
  } else if (driver.cuMemFreeAsync(address, stream) != cu::kSuccess) {
    // cuMemFree takes pool memory too, but does not wait for its users.
    driver.cuStreamSynchronize(stream);
    driver.cuMemFree(address);
  }
}

void *DeviceMemory::allocatePinned(size_t bytes) { return take(pinned, bytes); }

void DeviceMemory::releasePinned(void *address, size_t bytes) noexcept {
  keep(pinned, address, bytes);
}

void *DeviceMemory::allocatePlain(size_t bytes) {
  void *address = nullptr;
  driver.checkAllocation(driver.cuMemAlloc(&address, bytes), bytes);
  return address;
}

void DeviceMemory::releasePlain(void *address) {
  driver.check(driver.cuMemFree(address), "free memory");
}

void DeviceMemory::trim() {
  plain.shrinkTo(0);
  pinned.shrinkTo(0);
  device.trimPool();
}

void DeviceMemory::clear() noexcept {
  plain.isInGraph = false;
  plain.shrinkTo(0);
  pinned.shrinkTo(0);
}
