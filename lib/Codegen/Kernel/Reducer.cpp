//===- Reducer.cpp - The arithmetic of put_along_axis ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/Reducer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "tensorx/Dialect/TxPlan/IR/Piece.h"

using namespace mlir;
using namespace mlir::tx;

Reducer::Reducer(ImplicitLocOpBuilder &b, PutAlongAxisOp op)
    : b(b), op(op), type(txplan::getBodyType(op.getType())),
      isFloat(isa<FloatType>(type)),
      isUnsigned(op.getType().getElementType().isUnsignedInteger()) {}

const llvm::fltSemantics &Reducer::getSemantics() const {
  return cast<FloatType>(type).getFloatSemantics();
}

template <typename OpT>
Value Reducer::convert(Value value, Type to) const {
  return value.getType() == to ? value : OpT::create(b, to, value);
}

template <typename FloatOp, typename SignedOp, typename UnsignedOp>
Value Reducer::emit(ValueRange operands) const {
  if (isFloat)
    return settleNaN(FloatOp::create(b, operands[0], operands[1]));
  if (isUnsigned)
    return UnsignedOp::create(b, operands[0], operands[1]);
  return SignedOp::create(b, operands[0], operands[1]);
}

/// Processors disagree on the bits of a NaN result. The choice is made on
/// integers, where no optimizer takes one NaN for another.
Value Reducer::settleNaN(Value value) const {
  using namespace arith;
  if (!op.getDeterministic())
    return value;
  Type bits = b.getIntegerType(type.getIntOrFloatBitWidth());
  Value nan = arith::ConstantOp::create(
      b, b.getIntegerAttr(bits,
                          APFloat::getQNaN(getSemantics()).bitcastToAPInt()));
  Value isNaN = CmpFOp::create(b, CmpFPredicate::UNO, value, value);
  return BitcastOp::create(
      b, type,
      SelectOp::create(b, isNaN, nan, BitcastOp::create(b, bits, value)));
}

TypedAttr Reducer::getIdentity() const {
  bool isMin = op.getReduce() == Reduction::Min;
  if (op.getReduce() == Reduction::Mul)
    return b.getOneAttr(type);
  if (!isMin && op.getReduce() != Reduction::Max)
    return isFloat ? b.getFloatAttr(type, -0.0) : b.getZeroAttr(type);
  if (isFloat)
    return b.getFloatAttr(type, APFloat::getInf(getSemantics(), !isMin));
  unsigned width = type.getIntOrFloatBitWidth();
  APInt greatest =
      isUnsigned ? APInt::getMaxValue(width) : APInt::getSignedMaxValue(width);
  return b.getIntegerAttr(type, isMin ? greatest : ~greatest);
}

Value Reducer::combine(ValueRange operands) const {
  using namespace arith;
  switch (op.getReduce()) {
  case Reduction::Mul:
    return emit<MulFOp, MulIOp, MulIOp>(operands);
  case Reduction::Min:
    return emit<MinimumFOp, MinSIOp, MinUIOp>(operands);
  case Reduction::Max:
    return emit<MaximumFOp, MaxSIOp, MaxUIOp>(operands);
  default:
    return emit<AddFOp, AddIOp, AddIOp>(operands);
  }
}

Value Reducer::divide(Value sum, Value numUpdates) const {
  using namespace arith;
  Index count = Index(b, numUpdates) + (op.getIncludeSelf() ? 1 : 0);
  Value divisor = IndexCastOp::create(b, b.getI64Type(), count.materialize(b));
  if (isFloat) {
    Type wide = b.getF64Type();
    Value quotient = DivFOp::create(b, convert<ExtFOp>(sum, wide),
                                    SIToFPOp::create(b, wide, divisor));
    return settleNaN(convert<TruncFOp>(quotient, type));
  }
  Value dividend = isUnsigned ? convert<ExtUIOp>(sum, b.getI64Type())
                              : convert<ExtSIOp>(sum, b.getI64Type());
  return convert<TruncIOp>(FloorDivSIOp::create(b, dividend, divisor), type);
}
