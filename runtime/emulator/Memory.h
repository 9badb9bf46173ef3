//===- Memory.h - The emulated devices' memory ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_EMULATOR_MEMORY_H
#define TENSORX_RUNTIME_EMULATOR_MEMORY_H

#include "emulator/Emulator.h"

#include <cstdlib>
#include <map>
#include <memory>

namespace tensorx::runtime::emulator {

/// A pool is only its accounts: no address is ever used twice.
struct Pool {
  uint64_t usedBytes = 0, heldBytes = 0, releaseThreshold = 0;
};

class Memory {
public:
  explicit Memory(Counters &counters) : counters(counters) {}

  /// Gives null when the host has no memory left. `pool` may be null.
  void *allocate(size_t bytes, int device, cu::Handle pool = nullptr);
  bool release(const void *address);
  /// Null unless all the bytes are inside one allocation of `device`.
  char *find(const void *pointer, size_t bytes, int device) {
    auto address = reinterpret_cast<uintptr_t>(pointer);
    for (const Range &range : recent)
      if (char *found = range.find(address, bytes, device))
        return found;
    return search(address, bytes, device);
  }

  cu::Handle createPool();
  void destroyPool(cu::Handle pool);
  Pool &getPool(cu::Handle pool) { return *pools.at(pool); }
  void trim(Pool &pool, uint64_t bytes);
  /// What a synchronization does.
  void trimToThresholds();

private:
  struct Range {
    char *find(uintptr_t address, size_t count, int on) const {
      return count <= bytes && address - base <= bytes - count && on == device
                 ? storage + (address - base)
                 : nullptr;
    }

    uintptr_t base = 0;
    size_t bytes = 0;
    int device = -1;
    char *storage = nullptr;
  };
  struct Allocation {
    Range range;
    std::unique_ptr<char, decltype(&std::free)> owner;
    std::shared_ptr<Pool> pool;
  };

  char *search(uintptr_t address, size_t bytes, int device);

  Counters &counters;
  std::map<uintptr_t, Allocation> allocations;
  std::map<cu::Handle, std::shared_ptr<Pool>> pools;
  /// A kernel goes back and forth between a few allocations.
  Range recent[4];
  unsigned numSearches = 0;
  /// Not canonical, so the host faults on it.
  uintptr_t nextAddress = uintptr_t(1) << 62;
};

} // namespace tensorx::runtime::emulator

#endif // TENSORX_RUNTIME_EMULATOR_MEMORY_H
