//===- CountingAllocator.h - A caller's allocator that can fail -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_TEST_RUNTIME_COUNTINGALLOCATOR_H
#define TENSORX_TEST_RUNTIME_COUNTINGALLOCATOR_H

#include "Program.h"

#include <cstdlib>

namespace tensorx::test {

/// Serves host memory, or device memory of `source`.
struct CountingAllocator {
  TxAllocator get() { return {allocate, release, this}; }

  static void *allocate(void *state, size_t bytes, void *) {
    auto &self = *static_cast<CountingAllocator *>(state);
    void *memory = nullptr;
    if (++self.calls == self.failingCall)
      return nullptr;
    if (self.source)
      txDeviceAllocate(self.source, bytes, &memory);
    else
      memory = std::malloc(bytes);
    self.live += memory != nullptr;
    return memory;
  }

  static void release(void *state, void *memory, void *) {
    auto &self = *static_cast<CountingAllocator *>(state);
    --self.live;
    if (self.source)
      txDeviceRelease(self.source, memory);
    else
      std::free(memory);
  }

  TxContext *source = nullptr;
  int64_t calls = 0, live = 0, failingCall = 0;
};

} // namespace tensorx::test

#endif // TENSORX_TEST_RUNTIME_COUNTINGALLOCATOR_H
