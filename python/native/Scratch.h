//===- Scratch.h - Scratch from a framework's allocator -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_PYTHON_NATIVE_SCRATCH_H
#define TENSORX_PYTHON_NATIVE_SCRATCH_H

#include "Arrays.h"

#include <exception>
#include <unordered_map>

namespace tensorx::python {

/// Each block is an array of bytes, made on the library's current stream. So
/// the library can count it, reuse it and give it to a graph.
class ArrayScratch {
public:
  ArrayScratch(Library &library, int32_t device)
      : library(library), device(device) {}

  /// Its functions are called without Python's lock.
  TxAllocator getAllocator() { return {allocate, release, this}; }

  /// Call it after each call, with the lock. It gives the library's reason for
  /// refusing a block, and throws an interruption such as a KeyboardInterrupt.
  std::string finishCall();

private:
  static void *allocate(void *state, size_t bytes, void *stream);
  static void release(void *state, void *memory, void *stream);

  void *makeBlock(int64_t bytes);
  void dropReleased();

  struct Block {
    nb::object array;
    bool isReleased = false;
  };

  Library &library;
  int32_t device;
  std::unordered_map<void *, Block> blocks;
  std::exception_ptr interruption;
  std::string refusal;
};

} // namespace tensorx::python

#endif // TENSORX_PYTHON_NATIVE_SCRATCH_H
