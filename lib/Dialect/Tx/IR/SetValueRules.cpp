//===- SetValueRules.cpp - What a subscript selects -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/TypeUtilities.h"
#include "tensorx/Dialect/Tx/IR/ShapeRules.h"

using namespace mlir;
using namespace mlir::tx;

namespace {
/// The numbers of a slice as written, before clamping.
struct Slice {
  std::optional<Index> start, end;
  Index step;
};
} // namespace

/// Whether `slice` picks nothing, whatever the extent.
static bool isAlwaysEmpty(const Slice &slice) {
  if (slice.start && slice.end && slice.start->isSameAs(*slice.end))
    return true;
  std::optional<int64_t> step = slice.step.getConstant();
  if (!step || !slice.end)
    return false;
  bool forward = *step > 0;
  std::optional<int64_t> end = slice.end->getConstant();
  if (end == (forward ? 0 : -1))
    return true;
  std::optional<int64_t> start =
      slice.start ? slice.start->getConstant() : std::nullopt;
  return start && end && (*start < 0) == (*end < 0) &&
         (forward ? *start >= *end : *start <= *end);
}

/// Python's `slice.indices`: the first coordinate, and how many there are.
static std::pair<Index, Index> clampSlice(const Slice &slice,
                                          const Index &extent) {
  if (extent.is(0) || isAlwaysEmpty(slice))
    return {0, 0};
  Condition backward = slice.step < 0;
  Index lower = select(backward, -1, 0);
  Index upper = extent + lower;
  auto clamp = [&](const Index &bound) {
    if (bound.is(0) && backward.isFalse())
      return bound;
    return select(bound < 0, max(bound + extent, lower), min(bound, upper));
  };
  Index start =
      slice.start ? clamp(*slice.start) : select(backward, upper, lower);
  Index end = slice.end ? clamp(*slice.end) : select(backward, lower, upper);
  Index distance = extent;
  if (slice.start || slice.end)
    distance = max(select(backward, start - end, end - start), 0);
  // Unsigned division reads the negation of the least step correctly.
  Index stride = select(backward, 0 - slice.step, max(slice.step, 1));
  return {start, ceilDiv(distance, stride)};
}

static LogicalResult verifySubscript(SetValueOp::Adaptor op, int64_t numNamed,
                                     ShapeContext &context) {
  SubscriptAttr subscript = op.getSubscript();
  int64_t rank = cast<ShapedType>(op.getDest().getType()).getRank();
  if (subscript.getNumDynamicBounds() != op.getBounds().size())
    return context.reject("has a subscript whose '?' do not match its bounds");
  if (llvm::count_if(subscript.getEntries(), [](const SubscriptEntry &entry) {
        return entry.kind == SubscriptEntry::Kind::Ellipsis;
      }) > 1)
    return context.reject("has more than one '...' in its subscript (C2)");
  if (numNamed > rank)
    return context.reject(
        "names {0} dimensions of a destination of rank {1} (C2)",
        {numNamed, rank});
  return success();
}

FailureOr<Selection> tx::resolveSelection(SetValueOp::Adaptor op,
                                          ShapeContext &context) {
  ArrayRef<SubscriptEntry> entries = op.getSubscript().getEntries();
  int64_t numNamed =
      llvm::count_if(entries, std::mem_fn(&SubscriptEntry::consumesDimension));
  if (failed(verifySubscript(op, numNamed, context)))
    return failure();

  ValueRange bounds = op.getBounds();
  unsigned nextBound = 0;
  auto take = [&](SubscriptBound bound) -> std::optional<Index> {
    if (bound.isAbsent())
      return std::nullopt;
    return bound.isDynamic() ? context.getIndex(bounds[nextBound++])
                             : bound.value;
  };

  Shape extents = context.getShape(op.getDest());
  Selection selection;
  auto addSlice = [&](const Slice &slice) {
    auto [start, count] = clampSlice(slice, extents[selection.ranges.size()]);
    selection.ranges.push_back({start, slice.step, selection.shape.size()});
    selection.shape.push_back(count);
  };
  const Slice whole = {std::nullopt, std::nullopt, 1};

  for (const SubscriptEntry &entry : entries) {
    int64_t dim = selection.ranges.size();
    unsigned firstBound = nextBound;
    Slice slice = {take(entry.bounds[0]), take(entry.bounds[1]),
                   take(entry.bounds[2]).value_or(1)};
    if (entry.bounds[0].isDynamic() && entry.bounds[1].isDynamic() &&
        bounds[firstBound] == bounds[firstBound + 1])
      slice.start = slice.end = 0;
    switch (entry.kind) {
    case SubscriptEntry::Kind::Index: {
      Index index = slice.start.value_or(0), extent = extents[dim];
      Index wrapped = select(index < 0, index + extent, index);
      context.require(
          extent.is(0) ? false : (wrapped >= 0) & (wrapped < extent),
          "index {0} is out of range for dimension {1} of extent {2} (C3)",
          {index, dim, extent});
      selection.ranges.push_back({wrapped, 0, std::nullopt});
      break;
    }
    case SubscriptEntry::Kind::Slice:
      context.require(slice.step != 0, "the step of dimension {0} is 0 (C4)",
                      {dim});
      addSlice(slice);
      break;
    case SubscriptEntry::Kind::Ellipsis:
      for (size_t left = extents.size() - numNamed; left > 0; --left)
        addSlice(whole);
      break;
    case SubscriptEntry::Kind::NewAxis:
      selection.shape.push_back(1);
      break;
    }
  }
  while (selection.ranges.size() < extents.size())
    addSlice(whole);
  if (int64_t rank = selection.shape.size(); rank > kMaxRank)
    return context.reject("selects rank {0}, above the limit of {1}",
                          {rank, kMaxRank});
  return selection;
}

ResultShapes tx::inferShapes(SetValueOp::Adaptor op, ShapeContext &context) {
  if (getElementTypeOrSelf(op.getValue()) != getElementTypeOrSelf(op.getDest()))
    return context.reject(
        "the value has another element type than the destination (C1)");
  FailureOr<Selection> selection = resolveSelection(op, context);
  if (failed(selection))
    return failure();

  Shape value = context.getShape(op.getValue());
  int64_t rank = value.size(), surplus = rank - selection->shape.size();
  for (int64_t dim = 0; dim < rank; ++dim) {
    Index selected = dim < surplus ? 1 : selection->shape[dim - surplus];
    context.require((value[dim] == selected) | (value[dim] == 1),
                    "the value has extent {0} in dimension {1}, which does not "
                    "broadcast to the selected extent {2} (C5)",
                    {value[dim], dim, selected});
  }
  return SmallVector<Shape, 1>{context.getShape(op.getDest())};
}
