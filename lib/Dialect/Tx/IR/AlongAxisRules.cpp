//===- AlongAxisRules.cpp - Rules of take_along_axis and put_along_axis ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Dialect/Tx/IR/ShapeRules.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tx;

static int64_t getRank(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getRank();
}

static Shape atLeast1D(Shape shape) {
  return shape.empty() ? Shape{Index(1)} : std::move(shape);
}

/// Whether an axis of extent 0 is an error depends on the op's mode.
template <typename Adaptor>
static void requireSlots(Adaptor op, int64_t axis, const Index &extent,
                         const Shape &positions, ShapeContext &context) {
  if (op.getOutOfRange() != OutOfRange::Skip)
    context.requireAtRunTime(
        (extent != 0) | isEmpty(positions),
        "every index is out of range for axis {0} of extent 0 (C5)", {axis});
}

/// Walks `tensor` in step with `shape`, but for the axis.
template <typename Adaptor>
static Selection selectAlongAxis(Adaptor op, Value tensor, const Shape &shape,
                                 ShapeContext &context) {
  Shape extents = context.getShape(tensor);
  auto axis = static_cast<unsigned>(
      normalizeAxis(op.getAxis(), atLeast1D(extents).size()));
  Selection selection;
  selection.shape = shape;
  for (auto dim : llvm::seq<unsigned>(extents.size()))
    selection.ranges.push_back(dim == axis
                                   ? Selection::Range{0, 0, std::nullopt}
                                   : Selection::Range{0, 1, dim});
  selection.firstLookupDim = axis;
  selection.numLookupDims = shape.empty() ? 0 : 1;

  Selection::Lookup &lookup = selection.lookups.emplace_back();
  lookup.indices = alignTo(op.getIndices(), shape.size());
  lookup.indices.broadcasts = op.getBroadcast();
  if (!extents.empty())
    lookup.dim = axis;
  lookup.extent = atLeast1D(extents)[axis];
  lookup.outOfRange = op.getOutOfRange();
  lookup.message = ("index {0} is out of range for axis " + Twine(axis) +
                    " of extent {1} (C5)")
                       .str();
  if (lookup.outOfRange == OutOfRange::Error)
    lookup.isChecked = !isEmpty(shape);
  return selection;
}

//===----------------------------------------------------------------------===//
// take_along_axis
//===----------------------------------------------------------------------===//

ResultShapes tx::inferShapes(TakeAlongAxisOp::Adaptor op,
                             ShapeContext &context) {
  Shape source = atLeast1D(context.getShape(op.getSource()));
  Shape result = atLeast1D(context.getShape(op.getIndices()));
  int64_t rank = source.size();
  if (result.size() != source.size())
    return context.reject(
        "the indices have rank {0}, but the source has rank {1} (C2)",
        {getRank(op.getIndices()), getRank(op.getSource())});
  FailureOr<int64_t> axis = resolveAxis(op.getAxis(), rank, context);
  if (failed(axis))
    return failure();

  for (int64_t dim = 0; dim < rank; ++dim) {
    if (dim == *axis)
      continue;
    Index has = result[dim];
    if (!op.getBroadcast()) {
      context.require(has <= source[dim],
                      "the indices have extent {0} in dimension {1}, more than "
                      "the source's {2} (C4)",
                      {has, dim, source[dim]});
      continue;
    }
    context.require((has == source[dim]) | (has == 1) | (source[dim] == 1),
                    "the indices have extent {0} in dimension {1}, which does "
                    "not broadcast with the source's {2} (C3)",
                    {has, dim, source[dim]});
    result[dim] = broadcastExtent(has, source[dim]);
  }
  requireSlots(op, *axis, source[*axis], result, context);
  result.truncate(getRank(op.getIndices()));
  return SmallVector<Shape, 1>{result};
}

FailureOr<Selection> tx::resolveSelection(TakeAlongAxisOp::Adaptor op,
                                          ShapeContext &context) {
  ResultShapes shapes = inferShapes(op, context);
  if (failed(shapes))
    return failure();
  Selection selection =
      selectAlongAxis(op, op.getSource(), shapes->front(), context);
  if (op.getBroadcast())
    for (auto [range, extent] :
         llvm::zip_equal(selection.ranges, context.getShape(op.getSource())))
      range.step = select(extent == 1, 0, range.step);
  return selection;
}

//===----------------------------------------------------------------------===//
// put_along_axis
//===----------------------------------------------------------------------===//

bool tx::hasUsableValues(PutAlongAxisOp::Adaptor op) {
  int64_t rank = std::max<int64_t>(getRank(op.getDest()), 1);
  int64_t valuesRank = getRank(op.getValues());
  return op.getBroadcast() ? valuesRank <= rank
                           : valuesRank == rank || valuesRank == 0;
}

LogicalResult tx::verifyReduction(Reduction reduce, Type type,
                                  ShapeContext &context) {
  bool isArithmetic =
      type.isIntOrFloat() &&
      type.getIntOrFloatBitWidth() >= (isa<FloatType>(type) ? 16 : 8);
  isArithmetic |= isa<ComplexType>(type) && reduce == Reduction::Add;
  if (reduce != Reduction::Assign && !isArithmetic)
    return context.reject(
        "reduce(" + stringifyReduction(reduce) +
        ") takes integers from 8 bits, f16, bf16, f32 and f64" +
        (reduce == Reduction::Add ? ", and complex" : "") + " (C1)");
  return success();
}

/// Checks `values` against the positions in `updates`, unless `waived`.
static void requireValuesFit(PutAlongAxisOp::Adaptor op, const Shape &updates,
                             const Condition &waived, ShapeContext &context) {
  Shape values = context.getShape(op.getValues());
  int64_t rank = values.size(), missing = updates.size() - rank;
  if (!hasUsableValues(op)) {
    context.require(waived,
                    "values of rank {0} do not fit indices of rank {1} " +
                        Twine(op.getBroadcast() ? "(C3)" : "(C4)"),
                    {rank, rank + missing});
    return;
  }
  for (int64_t dim = 0; dim < rank; ++dim) {
    Index has = values[dim], needs = updates[dim + missing];
    if (op.getBroadcast())
      context.require(waived | (has == needs) | (has == 1),
                      "the values have extent {0} in dimension {1}, which does "
                      "not broadcast to the indices' {2} (C3)",
                      {has, dim, needs});
    else
      context.require(waived | (needs <= has),
                      "the values have extent {0} in dimension {1}, less than "
                      "the indices' {2} (C4)",
                      {has, dim, needs});
  }
}

FailureOr<Shape> tx::resolveUpdateShape(PutAlongAxisOp::Adaptor op,
                                        ShapeContext &context) {
  Shape dest = atLeast1D(context.getShape(op.getDest()));
  Shape indices = atLeast1D(context.getShape(op.getIndices()));
  int64_t rank = dest.size();
  if (indices.size() != dest.size())
    return context.reject(
        "the indices have rank {0}, but the destination has rank {1} (C2)",
        {getRank(op.getIndices()), getRank(op.getDest())});
  FailureOr<int64_t> axis = resolveAxis(op.getAxis(), rank, context);
  if (failed(axis))
    return failure();

  Condition noIndices = isEmpty(indices);
  Shape updates = indices;
  for (int64_t dim = 0; dim < rank; ++dim) {
    if (dim == *axis)
      continue;
    Index has = indices[dim];
    if (!op.getBroadcast()) {
      context.require(noIndices | (has <= dest[dim]),
                      "the indices have extent {0} in dimension {1}, more than "
                      "the destination's {2} (C4)",
                      {has, dim, dest[dim]});
      continue;
    }
    context.require(noIndices | (has == dest[dim]) | (has == 1),
                    "the indices have extent {0} in dimension {1}, which does "
                    "not broadcast to the destination's {2} (C3)",
                    {has, dim, dest[dim]});
    updates[dim] = dest[dim];
  }
  requireValuesFit(op, updates, noIndices, context);

  // Broadcasting must not bring empty indices to life.
  if (op.getBroadcast() && rank > 1)
    updates[*axis] = select(noIndices, 0, updates[*axis]);
  requireSlots(op, *axis, dest[*axis], updates, context);
  requireWithinLimits(updates, IntegerType::get(op.getDest().getContext(), 8),
                      context);
  return updates;
}

ResultShapes tx::inferShapes(PutAlongAxisOp::Adaptor op,
                             ShapeContext &context) {
  Type type = getElementTypeOrSelf(op.getDest());
  if (getElementTypeOrSelf(op.getValues()) != type)
    return context.reject(
        "the values have another element type than the destination (C1)");
  if (failed(verifyReduction(op.getReduce(), type, context)) ||
      failed(resolveUpdateShape(op, context)))
    return failure();
  return SmallVector<Shape, 1>{context.getShape(op.getDest())};
}

FailureOr<Selection> tx::resolveSelection(PutAlongAxisOp::Adaptor op,
                                          ShapeContext &context) {
  FailureOr<Shape> updates = resolveUpdateShape(op, context);
  if (failed(updates))
    return failure();
  Selection selection = selectAlongAxis(op, op.getDest(), *updates, context);
  selection.value = alignTo(op.getValues(), updates->size());
  selection.value.broadcasts = op.getBroadcast();
  return selection;
}
