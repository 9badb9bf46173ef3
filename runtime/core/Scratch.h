//===- Scratch.h - The temporaries of one call ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_SCRATCH_H
#define TENSORX_RUNTIME_CORE_SCRATCH_H

#include "tensorx/RuntimeSupport.h"

#include <unordered_map>

namespace tensorx::runtime {

class MemorySource {
public:
  /// Throws on failure.
  virtual void *obtain(TxMemory memory, int64_t bytes) = 0;
  virtual void giveBack(TxMemory memory, void *address,
                        int64_t bytes) noexcept = 0;

protected:
  ~MemorySource() = default;
};

/// Remembers what a call holds, so that a failed call leaks nothing.
class Scratch {
public:
  Scratch(MemorySource &source, TxStatistics &statistics)
      : source(source), statistics(statistics) {}

  /// Gives null for a count of 0.
  void *allocate(TxMemory memory, int64_t count, int64_t elementBytes);
  void release(void *address) noexcept;
  void releaseAll() noexcept;

private:
  struct Block {
    TxMemory memory;
    int64_t bytes;
  };

  MemorySource &source;
  TxStatistics &statistics;
  std::unordered_map<void *, Block> blocks;
  int64_t heldBytes = 0;
};

/// An array in scratch memory, for the runtime's own use.
template <typename T>
class ScratchArray {
public:
  ScratchArray(Scratch &scratch, TxMemory memory, int64_t count)
      : scratch(scratch),
        elements(static_cast<T *>(scratch.allocate(memory, count, sizeof(T)))) {
  }
  ScratchArray(const ScratchArray &) = delete;
  ScratchArray &operator=(const ScratchArray &) = delete;
  ~ScratchArray() { scratch.release(elements); }

  T *get() const { return elements; }

private:
  Scratch &scratch;
  T *elements;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_SCRATCH_H
