//===- Reducer.h - The arithmetic of put_along_axis -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_KERNEL_REDUCER_H
#define TENSORX_LIB_CODEGEN_KERNEL_REDUCER_H

#include "tensorx/Dialect/Tx/IR/TxOps.h"

namespace mlir::tx {

/// Emits the arithmetic of one reduction on one element type. It computes on
/// signless scalars, also for unsigned types.
class Reducer {
public:
  Reducer(ImplicitLocOpBuilder &b, Type element, const UpdateRule &rule);

  /// The type of an element, and that of a running result.
  Type getElementType() const { return elementType; }
  Type getSumType() const { return type; }
  /// Whether the two differ.
  bool widens() const { return type != elementType; }
  Value widen(Value element) const;
  Value narrow(Value sum) const;

  /// The start that leaves the first update as it is.
  TypedAttr getIdentity() const;
  Value combine(ValueRange operands) const;
  /// Divides in 64 bits, which hold every count exactly.
  Value divide(Value sum, Value numUpdates) const;
  /// What a slot that holds `old` ends as, after just one update.
  Value updateOnce(Value old, Value update) const;

private:
  template <typename OpT>
  Value convert(Value value, Type to) const;
  template <typename FloatOp, typename SignedOp, typename UnsignedOp>
  Value emit(ValueRange operands) const;
  Value addComplex(Value lhs, Value rhs) const;
  Value settleNaN(Value value) const;

  ImplicitLocOpBuilder &b;
  UpdateRule rule;
  Type elementType, type;
  bool isFloat, isUnsigned;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_KERNEL_REDUCER_H
