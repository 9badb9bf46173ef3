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

static void keep(std::multimap<size_t, void *> &cache, void *address,
                 size_t bytes, int (*giveBack)(void *)) noexcept {
  try {
    cache.emplace(roundSize(bytes), address);
  } catch (const std::bad_alloc &) {
    giveBack(address);
  }
}

void DeviceMemory::checkAllocation(int result, size_t bytes) const {
  if (result == cu::kErrorOutOfMemory)
    fail(TxErrorOutOfMemory, "out of device memory for ", bytes, " bytes");
  driver.check(result, "allocate memory");
}

bool DeviceMemory::usesPool() {
  if (hasProbedPools || !driver.hasPoolFunctions)
    return pool != nullptr;
  if (driver.query(cu::kAttributeMemoryPools, device)) {
    // A pool of our own leaves the default pool's settings to the application.
    cu::PoolProperties properties;
    properties.device = device;
    if (!pool)
      driver.check(driver.cuMemPoolCreate(&pool, &properties), "create a pool");
    // By default, a pool gives everything back at each synchronization.
    uint64_t keepAll = UINT64_MAX;
    driver.check(
        driver.cuMemPoolSetAttribute(pool, cu::kPoolReleaseThreshold, &keepAll),
        "configure a pool");
  }
  hasProbedPools = true;
  return pool != nullptr;
}

void *DeviceMemory::allocateCached(Cache &from, int (*obtain)(void **, size_t),
                                   size_t bytes) {
  size_t size = roundSize(bytes);
  if (auto block = from.extract(size))
    return block.mapped();
  void *address = nullptr;
  int result = obtain(&address, size);
  if (result == cu::kErrorOutOfMemory && !from.empty()) {
    clearCaches();
    result = obtain(&address, size);
  }
  checkAllocation(result, bytes);
  return address;
}

void *DeviceMemory::allocate(size_t bytes) {
  void *address = nullptr;
  if (allocator.allocate) {
    address = allocator.allocate(allocator.state, bytes, stream);
    checkAllocation(address ? cu::kSuccess : cu::kErrorOutOfMemory, bytes);
  } else if (usesPool()) {
    checkAllocation(
        driver.cuMemAllocFromPoolAsync(&address, bytes, pool, stream), bytes);
  } else {
    address = allocateCached(cache, driver.cuMemAlloc, bytes);
  }
  return address;
}

void DeviceMemory::release(void *address, size_t bytes) noexcept {
  if (allocator.release) {
    allocator.release(allocator.state, address, stream);
  } else if (!pool) {
    keep(cache, address, bytes, driver.cuMemFree);
  } else if (driver.cuMemFreeAsync(address, stream) != cu::kSuccess) {
    // cuMemFree takes pool memory too, but does not wait for its users.
    driver.cuStreamSynchronize(stream);
    driver.cuMemFree(address);
  }
}

void *DeviceMemory::allocatePinned(size_t bytes) {
  return allocateCached(pinnedCache, driver.cuMemAllocHost, bytes);
}

void DeviceMemory::releasePinned(void *address, size_t bytes) noexcept {
  keep(pinnedCache, address, bytes, driver.cuMemFreeHost);
}

void *DeviceMemory::allocatePlain(size_t bytes) {
  void *address = nullptr;
  checkAllocation(driver.cuMemAlloc(&address, bytes), bytes);
  return address;
}

void DeviceMemory::releasePlain(void *address) {
  driver.check(driver.cuMemFree(address), "free memory");
}

void DeviceMemory::clearCaches() noexcept {
  for (auto [size, address] : cache)
    driver.cuMemFree(address);
  for (auto [size, address] : pinnedCache)
    driver.cuMemFreeHost(address);
  cache.clear();
  pinnedCache.clear();
}

void DeviceMemory::clear() noexcept {
  clearCaches();
  if (pool)
    driver.cuMemPoolDestroy(pool);
  pool = nullptr;
  hasProbedPools = false;
}
