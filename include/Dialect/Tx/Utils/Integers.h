//===- Integers.h - Integers and indices alike ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TX_UTILS_INTEGERS_H
#define TENSORX_DIALECT_TX_UTILS_INTEGERS_H

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tx {

/// The bits of a scalar. An `index` has 64 on every target.
inline unsigned getWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

/// A constant of an integer type, or of `index`.
inline Value getInteger(ImplicitLocOpBuilder &b, Type type, int64_t number) {
  return arith::ConstantOp::create(b, b.getIntegerAttr(type, number));
}

} // namespace mlir::tx

#endif // TENSORX_DIALECT_TX_UTILS_INTEGERS_H
