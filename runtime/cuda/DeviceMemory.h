//===- DeviceMemory.h - Device and pinned scratch memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_DEVICEMEMORY_H
#define TENSORX_RUNTIME_CUDA_DEVICEMEMORY_H

#include "cuda/SharedDevice.h"

namespace tensorx::runtime {

/// Scratch comes from the caller's allocator if there is one, else from the
/// device's stream-ordered pool, else from plain allocations that are kept for
/// reuse. Every method needs a Scope.
class DeviceMemory {
public:
  DeviceMemory(SharedDevice &device, const TxAllocator &allocator,
               const cu::Handle &stream)
      : device(device), driver(device.driver), allocator(allocator),
        stream(stream) {}

  /// Call it before `allocate`. It makes the pool even for a context with an
  /// allocator, since that one may be the warm-up for another.
  void prepare();
  void *allocate(size_t bytes);
  void release(void *address, size_t bytes) noexcept;
  void *allocatePinned(size_t bytes);
  void releasePinned(void *address, size_t bytes) noexcept;

  /// Memory that outlives a call. Releasing it waits for the device.
  void *allocatePlain(size_t bytes);
  void releasePlain(void *address);

  /// From now on a graph may refer to a kept block, so only `clear` frees it.
  void keepForGraphs() { plain.isInGraph = true; }
  /// These return what is kept to the driver. No work may be pending.
  void trim();
  void clear() noexcept;

private:
  struct Cache {
    void shrinkTo(size_t limit) noexcept;

    int (*obtain)(void **, size_t);
    int (*giveBack)(void *);
    /// Free blocks by their rounded size.
    std::multimap<size_t, void *> blocks = {};
    size_t bytes = 0;
    bool isInGraph = false;
  };

  void *take(Cache &cache, size_t bytes);
  void keep(Cache &cache, void *address, size_t bytes) noexcept;
  void shrink(Cache &cache, size_t limit) noexcept;

  SharedDevice &device;
  const Driver &driver;
  TxAllocator allocator;
  const cu::Handle &stream;
  bool isPrepared = false;
  cu::Handle pool = nullptr;
  Cache plain = {driver.cuMemAlloc, driver.cuMemFree};
  Cache pinned = {driver.cuMemAllocHost, driver.cuMemFreeHost};
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_DEVICEMEMORY_H
