//===- Reducer.cpp - The arithmetic of put_along_axis ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/Reducer.h"

#include "Codegen/Kernel/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "tensorx/Dialect/TxPlan/IR/Piece.h"

using namespace mlir;
using namespace mlir::tx;

/// Half precision would soon be too coarse to take another update. A minimum or
/// a maximum does not round, and a slot with one update rounds only once
/// anyway.
static Type chooseSumType(const UpdateRule &rule, Type element) {
  bool rounds = rule.reduce == Reduction::Mean ||
                (!rule.uniqueIndices && (rule.reduce == Reduction::Add ||
                                         rule.reduce == Reduction::Mul));
  return rounds && (element.isF16() || element.isBF16())
             ? Float32Type::get(element.getContext())
             : element;
}

static const llvm::fltSemantics &getSemantics(Type type) {
  return cast<FloatType>(type).getFloatSemantics();
}

Reducer::Reducer(ImplicitLocOpBuilder &b, Type element, const UpdateRule &rule)
    : b(b), rule(rule), elementType(txplan::getBodyType(element)),
      type(chooseSumType(rule, elementType)), isFloat(isa<FloatType>(type)),
      isUnsigned(element.isUnsignedInteger()) {}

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
  if (!rule.deterministic)
    return value;
  Type own = value.getType();
  Type bits = b.getIntegerType(own.getIntOrFloatBitWidth());
  Value nan = arith::ConstantOp::create(
      b, b.getIntegerAttr(
             bits, APFloat::getQNaN(getSemantics(own)).bitcastToAPInt()));
  Value isNaN = CmpFOp::create(b, CmpFPredicate::UNO, value, value);
  return BitcastOp::create(
      b, own,
      SelectOp::create(b, isNaN, nan, BitcastOp::create(b, bits, value)));
}

Value Reducer::widen(Value element) const {
  return convert<arith::ExtFOp>(element, type);
}

Value Reducer::narrow(Value sum) const {
  return widens() ? settleNaN(arith::TruncFOp::create(b, elementType, sum))
                  : sum;
}

Value Reducer::addComplex(Value lhs, Value rhs) const {
  auto add = [&](Value one, Value other) {
    return settleNaN(arith::AddFOp::create(b, one, other));
  };
  Value real = complex::ReOp::create(b, lhs),
        imaginary = complex::ImOp::create(b, lhs);
  real = add(real, complex::ReOp::create(b, rhs));
  imaginary = add(imaginary, complex::ImOp::create(b, rhs));
  return complex::CreateOp::create(b, type, real, imaginary);
}

TypedAttr Reducer::getIdentity() const {
  if (auto pair = dyn_cast<ComplexType>(type))
    return complex::NumberAttr::get(pair, -0.0, -0.0);
  bool isMin = rule.reduce == Reduction::Min;
  if (rule.reduce == Reduction::Mul)
    return b.getOneAttr(type);
  if (!isMin && rule.reduce != Reduction::Max)
    return isFloat ? b.getFloatAttr(type, -0.0) : b.getZeroAttr(type);
  if (isFloat)
    return b.getFloatAttr(type, APFloat::getInf(getSemantics(type), !isMin));
  unsigned width = type.getIntOrFloatBitWidth();
  APInt greatest =
      isUnsigned ? APInt::getMaxValue(width) : APInt::getSignedMaxValue(width);
  return b.getIntegerAttr(type, isMin ? greatest : ~greatest);
}

Value Reducer::combine(ValueRange operands) const {
  using namespace arith;
  if (isa<ComplexType>(type))
    return addComplex(operands[0], operands[1]);
  switch (rule.reduce) {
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
  Index count = Index(b, numUpdates) + (rule.includeSelf ? 1 : 0);
  Value divisor = IndexCastOp::create(b, b.getI64Type(), count.materialize(b));
  if (isFloat) {
    Type wide = b.getF64Type();
    Value quotient = DivFOp::create(b, convert<ExtFOp>(sum, wide),
                                    SIToFPOp::create(b, wide, divisor));
    return settleNaN(convert<TruncFOp>(quotient, type));
  }
  if (isUnsigned)
    return convert<TruncIOp>(
        DivUIOp::create(b, convert<ExtUIOp>(sum, b.getI64Type()), divisor),
        type);
  Value dividend = convert<ExtSIOp>(sum, b.getI64Type());
  return convert<TruncIOp>(FloorDivSIOp::create(b, dividend, divisor), type);
}

Value Reducer::updateOnce(Value old, Value update) const {
  if (rule.reduce == Reduction::Assign)
    return update;
  Value start = rule.includeSelf ? widen(old) : emitConstant(b, getIdentity());
  Value sum = combine({start, widen(update)});
  if (rule.reduce == Reduction::Mean)
    sum = divide(sum, Index(1).materialize(b));
  return narrow(sum);
}
