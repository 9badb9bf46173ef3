//===- DeviceMemory.h - Device and pinned scratch memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_DEVICEMEMORY_H
#define TENSORX_RUNTIME_CUDA_DEVICEMEMORY_H

#include "cuda/Driver.h"

#include <map>

namespace tensorx::runtime {

/// Scratch comes from the caller's allocator if there is one, else from a
/// stream-ordered pool, else from plain allocations that are kept for reuse.
/// The device's context must be current.
class DeviceMemory {
public:
  DeviceMemory(const Driver &driver, int device, const TxAllocator &allocator,
               const cu::Handle &stream)
      : driver(driver), device(device), allocator(allocator), stream(stream) {}

  void *allocate(size_t bytes);
  void release(void *address, size_t bytes) noexcept;
  void *allocatePinned(size_t bytes);
  void releasePinned(void *address, size_t bytes) noexcept;

  /// Memory that outlives a call. Releasing it waits for the device.
  void *allocatePlain(size_t bytes);
  void releasePlain(void *address);

  /// Returns all that is kept to the driver.
  void clear() noexcept;

private:
  /// Free blocks by their rounded size.
  using Cache = std::multimap<size_t, void *>;

  bool usesPool();
  void clearCaches() noexcept;
  void checkAllocation(int result, size_t bytes) const;
  void *allocateCached(Cache &from, int (*obtain)(void **, size_t),
                       size_t bytes);

  const Driver &driver;
  int device;
  TxAllocator allocator;
  const cu::Handle &stream;
  bool hasProbedPools = false;
  cu::Handle pool = nullptr;
  Cache cache, pinnedCache;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_DEVICEMEMORY_H
