//===- Array.cpp - A tensor's value on the host ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Support/Array.h"

#include "mlir/IR/TypeUtilities.h"
#include "tensorx/Support/DenseBytes.h"
#include "tensorx/Support/Storage.h"

using namespace mlir;
using namespace mlir::tx;

Type Array::getElementType() const { return getElementTypeOrSelf(type); }

ArrayRef<int64_t> Array::getShape() const {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

llvm::Expected<Array> Array::allocate(Type type) {
  Array array;
  array.type = type;
  array.elementBytes = getStorageBytes(array.getElementType());
  if (array.getRank() > kMaxRank)
    return makeError("rank ", array.getRank(), " is above the limit of ",
                     kMaxRank);
  int64_t bytes = array.elementBytes;
  for (int64_t extent : array.getShape())
    if (llvm::MulOverflow(bytes, std::max<int64_t>(extent, 1), bytes) ||
        bytes >= kMaxBytes)
      return makeError(type, " overflows the limit of 2^62 bytes");
  array.numElements = ShapedType::getNumElements(array.getShape());
  array.storage.reset(static_cast<char *>(std::calloc(
                          std::max<int64_t>(array.getNumBytes(), 1), 1)),
                      std::free);
  if (!array.storage)
    return makeError("out of host memory for the ", bytes, " bytes of ", type);
  return array;
}

llvm::Expected<Array> Array::fromAttribute(DenseElementsAttr elements) {
  llvm::Expected<Array> array = allocate(elements.getType());
  // Fresh memory is zero already, and costs nothing until it is touched.
  if (array &&
      !llvm::all_of(elements.getRawData(), [](char byte) { return byte == 0; }))
    copyToBytes(elements, array->getData());
  return array;
}

Array Array::reshape(Type other) const {
  Array array = *this;
  array.type = other;
  return array;
}

bool tx::isInstanceOf(Type actual, Type declared) {
  return getElementTypeOrSelf(actual) == getElementTypeOrSelf(declared) &&
         succeeded(verifyCompatibleShape(actual, declared));
}
