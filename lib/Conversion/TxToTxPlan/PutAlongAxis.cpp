//===- PutAlongAxis.cpp - From put_along_axis to scatter ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/Reducer.h"
#include "TxToTxPlan/Planner.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::txplan;

static Order getOrder(PutAlongAxisOp op) {
  if (op.getUniqueIndices())
    return Order::Unique;
  bool rounds = isa<FloatType, ComplexType>(op.getType().getElementType()) &&
                op.getReduce() != Reduction::Min &&
                op.getReduce() != Reduction::Max;
  return op.getReduce() == Reduction::Assign ||
                 (op.getDeterministic() && rounds)
             ? Order::RowMajor
             : Order::Any;
}

static bool settlesNaNs(PutAlongAxisOp op) {
  return op.getDeterministic() && op.getReduce() != Reduction::Assign &&
         isa<FloatType, ComplexType>(op.getType().getElementType());
}

static CombinerAttr getKind(PutAlongAxisOp op) {
  switch (op.getReduce()) {
  case Reduction::Add:
  case Reduction::Mean:
    // An atomic add leaves the bits of a NaN to the hardware, and takes no
    // complex number.
    if (settlesNaNs(op) || isa<ComplexType>(op.getType().getElementType()))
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
      reduces ? reducer.getIdentity() : TypedAttr(),
      reduces && !op.getIncludeSelf(), settlesNaNs(op), getKind(op));
  Type type = reducer.getSumType();
  if (reducer.widens()) {
    buildBody(b, scatter.getWiden(), reducer.getElementType(),
              [&](ValueRange operands) { return reducer.widen(operands[0]); });
    buildBody(b, scatter.getNarrow(), type,
              [&](ValueRange operands) { return reducer.narrow(operands[0]); });
  }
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
