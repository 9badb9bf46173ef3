//===- Storage.cpp - How tensors lie in memory ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Support/Storage.h"

using namespace mlir;

int64_t tx::getStorageBytes(Type elementType) {
  if (auto complex = dyn_cast<ComplexType>(elementType))
    return 2 * getStorageBytes(complex.getElementType());
  if (!elementType.isIntOrFloat())
    return sizeof(int64_t);
  return llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8);
}
