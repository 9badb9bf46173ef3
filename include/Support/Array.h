//===- Array.h - A tensor's value on the host -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_SUPPORT_ARRAY_H
#define TENSORX_SUPPORT_ARRAY_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace mlir::tx {

/// Contiguous elements in row-major order. Copies share their memory.
class Array {
public:
  Array() = default;

  /// Gives zeros. `type` is a tensor type with a static shape, or a scalar
  /// type.
  static llvm::Expected<Array> allocate(Type type);
  static llvm::Expected<Array> fromAttribute(DenseElementsAttr elements);

  Type getType() const { return type; }
  Type getElementType() const;
  ArrayRef<int64_t> getShape() const;
  int64_t getRank() const { return static_cast<int64_t>(getShape().size()); }
  int64_t getElementBytes() const { return elementBytes; }
  int64_t getNumElements() const { return numElements; }
  int64_t getNumBytes() const { return numElements * elementBytes; }

  char *getData() const { return storage.get(); }
  char *getElement(int64_t position) const {
    return getData() + position * elementBytes;
  }

  /// The same memory as another type with as many elements.
  Array reshape(Type other) const;

  /// For the reference: whether this scalar was computed from a tensor's
  /// element.
  bool isRead = false;

private:
  Type type;
  int64_t elementBytes = 0, numElements = 0;
  std::shared_ptr<char> storage;
};

/// Whether a value of the static type `actual` is also one of `declared`.
bool isInstanceOf(Type actual, Type declared);

/// An error whose message is `parts` in a row.
template <typename... Parts>
llvm::Error makeError(const Parts &...parts) {
  std::string message;
  llvm::raw_string_ostream stream(message);
  (stream << ... << parts);
  return llvm::createStringError(message);
}

} // namespace mlir::tx

#endif // TENSORX_SUPPORT_ARRAY_H
