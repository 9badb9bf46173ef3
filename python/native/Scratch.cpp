//===- Scratch.cpp - Scratch from a framework's allocator -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scratch.h"

#include "Lock.h"

#include <utility>

using namespace tensorx::python;

void ArrayScratch::dropReleased() {
  for (auto block = blocks.begin(); block != blocks.end();)
    block = block->second.isReleased ? blocks.erase(block) : std::next(block);
}

void *ArrayScratch::makeBlock(int64_t bytes) {
  dropReleased();
  Operand operand;
  if (!library.allocate(operand, {kDLUInt, 8, 1}, device, &bytes, 1))
    return nullptr;
  void *memory =
      static_cast<char *>(operand.tensor.data) + operand.tensor.byte_offset;
  blocks[memory] = {operand.object};
  return memory;
}

void *ArrayScratch::allocate(void *state, size_t bytes, void *) {
  auto &self = *static_cast<ArrayScratch *>(state);
  Locked locked;
  // Each library has an exception of its own for running out of memory.
  try {
    return self.makeBlock(static_cast<int64_t>(bytes));
  } catch (const nb::python_error &error) {
    if (error.matches(PyExc_Exception))
      self.refusal = nb::str(error.value()).c_str();
    else
      self.interruption = std::current_exception();
  } catch (const std::exception &error) {
    self.refusal = error.what();
  }
  return nullptr;
}

/// The array goes when the lock is next held, which saves waiting for it.
void ArrayScratch::release(void *state, void *memory, void *) {
  static_cast<ArrayScratch *>(state)->blocks.at(memory).isReleased = true;
}

std::string ArrayScratch::finishCall() {
  dropReleased();
  if (interruption)
    std::rethrow_exception(std::exchange(interruption, nullptr));
  return std::exchange(refusal, {});
}
