//===- PutAlongAxis.cpp - From put_along_axis to scatter ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxToTxPlan/Planner.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::txplan;

namespace {
/// Emits the arithmetic of one reduction on one element type.
class Reducer {
public:
  Reducer(ImplicitLocOpBuilder &b, PutAlongAxisOp op)
      : b(b), op(op), type(getBodyType(op.getType())),
        isFloat(isa<FloatType>(type)),
        isUnsigned(op.getType().getElementType().isUnsignedInteger()) {}

  /// The start that leaves the first update as it is.
  TypedAttr getIdentity() const {
    bool isMin = op.getReduce() == Reduction::Min;
    if (op.getReduce() == Reduction::Mul)
      return b.getOneAttr(type);
    if (!isMin && op.getReduce() != Reduction::Max)
      return isFloat ? b.getFloatAttr(type, -0.0) : b.getZeroAttr(type);
    if (isFloat)
      return b.getFloatAttr(type, APFloat::getInf(getSemantics(), !isMin));
    unsigned width = type.getIntOrFloatBitWidth();
    APInt greatest = isUnsigned ? APInt::getMaxValue(width)
                                : APInt::getSignedMaxValue(width);
    return b.getIntegerAttr(type, isMin ? greatest : ~greatest);
  }

  Value combine(ValueRange operands) const {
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

  /// Divides in 64 bits, which hold every count exactly.
  Value divide(Value sum, Value numUpdates) const {
    using namespace arith;
    Index count = Index(b, numUpdates) + (op.getIncludeSelf() ? 1 : 0);
    Value divisor =
        IndexCastOp::create(b, b.getI64Type(), count.materialize(b));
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

private:
  const llvm::fltSemantics &getSemantics() const {
    return cast<FloatType>(type).getFloatSemantics();
  }

  template <typename OpT>
  Value convert(Value value, Type to) const {
    return value.getType() == to ? value : OpT::create(b, to, value);
  }

  template <typename FloatOp, typename SignedOp, typename UnsignedOp>
  Value emit(ValueRange operands) const {
    if (isFloat)
      return settleNaN(FloatOp::create(b, operands[0], operands[1]));
    if (isUnsigned)
      return UnsignedOp::create(b, operands[0], operands[1]);
    return SignedOp::create(b, operands[0], operands[1]);
  }

  /// Processors disagree on the bits of a NaN result. The choice is made on
  /// integers, where no optimizer takes one NaN for another.
  Value settleNaN(Value value) const {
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

  ImplicitLocOpBuilder &b;
  mutable PutAlongAxisOp op;
  Type type;
  bool isFloat, isUnsigned;
};
} // namespace

static Order getOrder(PutAlongAxisOp op) {
  if (op.getUniqueIndices())
    return Order::Unique;
  bool rounds = isa<FloatType>(op.getType().getElementType()) &&
                op.getReduce() != Reduction::Min &&
                op.getReduce() != Reduction::Max;
  return op.getReduce() == Reduction::Assign ||
                 (op.getDeterministic() && rounds)
             ? Order::RowMajor
             : Order::Any;
}

static CombinerAttr getKind(PutAlongAxisOp op) {
  switch (op.getReduce()) {
  case Reduction::Add:
  case Reduction::Mean:
    // An atomic add leaves the bits of a NaN to the hardware.
    if (op.getDeterministic() && isa<FloatType>(op.getType().getElementType()))
      return {};
    return CombinerAttr::get(op.getContext(), Combiner::Add);
  case Reduction::Min:
    return CombinerAttr::get(op.getContext(), Combiner::Min);
  case Reduction::Max:
    return CombinerAttr::get(op.getContext(), Combiner::Max);
  default:
    return {};
  }
}

Planner::Results Planner::plan(PutAlongAxisOp op) {
  Value dest = b.createOrFold<tensor::CastOp>(op.getType(), op.getDest());
  FailureOr<Shape> sizes = resolveUpdateShape(op, *this);
  if (failed(sizes) || !hasUsableValues(op))
    return {dest};
  unsigned numLoops = sizes->size();
  int64_t axis = normalizeAxis(op.getAxis(), numLoops);

  auto read = [&](Value tensor) -> Source {
    if (op.getBroadcast() || cast<ShapedType>(tensor.getType()).getRank() == 0)
      return broadcast(tensor, numLoops);
    return {tensor, getIdentityWindow(numLoops)};
  };
  Piece piece = {*sizes,
                 getIdentityWindow(numLoops + 1),
                 {read(op.getIndices()), read(op.getValues())}};
  // The extra loop over the slots takes the axis. Rank 0 has one slot.
  Shape extents = getShape(dest);
  piece.sizes.push_back(extents.empty() ? 1 : extents[axis]);
  piece.dest[axis] = piece.dest.back();
  piece.dest.truncate(extents.size());
  for (Source &source : piece.sources)
    for (Coordinate &coordinate : source.window)
      coordinate.steps.emplace_back(0);
  SmallVector<Value> symbols;
  PieceAttr attr = encodePiece(b, piece, symbols);

  bool reduces = op.getReduce() != Reduction::Assign;
  Reducer reducer(b, op);
  auto scatter = ScatterOp::create(
      b, op.getType(), ValueRange{op.getIndices(), op.getValues()}, dest,
      symbols, attr, axis, getOrder(op),
      reduces && !op.getIncludeSelf() ? reducer.getIdentity() : TypedAttr(),
      getKind(op));
  Type type = getBodyType(op.getType());
  if (reduces)
    buildBody(b, scatter.getCombiner(), {type, type},
              [&](ValueRange operands) { return reducer.combine(operands); });
  if (op.getReduce() == Reduction::Mean)
    buildBody(b, scatter.getFinish(), {type, b.getIndexType()},
              [&](ValueRange operands) {
                return reducer.divide(operands[0], operands[1]);
              });
  return {scatter.getResult()};
}
