//===- DenseBytes.h - The bytes of a dense constant -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_SUPPORT_DENSEBYTES_H
#define TENSORX_SUPPORT_DENSEBYTES_H

#include "mlir/IR/BuiltinAttributes.h"

#include <cstring>

namespace mlir::tx {

/// Writes all elements as they lie in a tensor's memory: a splat expanded, and
/// an `i1` as one byte.
inline void copyToBytes(DenseElementsAttr elements, char *bytes) {
  ArrayRef<char> raw = elements.getRawData();
  if (elements.getElementType().isInteger(1)) {
    for (bool element : elements.getValues<bool>())
      *bytes++ = static_cast<char>(element);
    return;
  }
  int64_t repeats = elements.isSplat() ? elements.size() : !elements.empty();
  for (int64_t copy = 0; copy < repeats; ++copy)
    std::memcpy(bytes + copy * raw.size(), raw.data(), raw.size());
}

} // namespace mlir::tx

#endif // TENSORX_SUPPORT_DENSEBYTES_H
