//===- Layout.h - Questions about a DLTensor's memory ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_LAYOUT_H
#define TENSORX_RUNTIME_CORE_LAYOUT_H

// Except for fillContiguousStrides, these need a tensor that has strides.

#include "tensorx/Runtime.h"

#include <string>

namespace tensorx::runtime {

inline int64_t getElementBytes(const DLTensor &tensor) {
  return tensor.dtype.bits / 8;
}

int64_t countElements(const DLTensor &tensor);
void fillContiguousStrides(const DLTensor &tensor, int64_t *strides);
bool isContiguous(const DLTensor &tensor);

/// The bytes from a tensor's lowest element to the end of its highest.
struct Span {
  uintptr_t begin = 0, end = 0;
};

/// Throws if the strides reach outside the address space.
Span getSpan(const DLTensor &tensor);

/// These two may say yes for an exotic layout that merely interleaves.
bool mayOverlapItself(const DLTensor &tensor);
bool mayOverlap(const DLTensor &first, const DLTensor &second);

/// Spells a type as MLIR does: `tensor<2x?xf32>`, where -1 is `?`.
std::string describeType(DLDataType dtype, int32_t rank, const int64_t *shape);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_LAYOUT_H
