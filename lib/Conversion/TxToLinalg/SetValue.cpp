//===- SetValue.cpp - From set_value to insert_slice ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxToLinalg/Lowering.h"

using namespace mlir;
using namespace mlir::tx;

namespace {
/// How one dimension of the value follows a dimension of the window.
struct Read {
  /// None if the coordinate is always 0.
  std::optional<unsigned> windowDim;
  Condition isReversed = false, isBroadcast = false;

  bool isAffine() const {
    return isReversed.isFalse() && isBroadcast.isFalse();
  }
};
} // namespace

/// The selected elements, from the lowest coordinate up.
static TensorSlice getWindow(const Selection &selection) {
  TensorSlice window;
  for (const Selection::Range &range : selection.ranges) {
    Index size = range.selectedDim ? selection.shape[*range.selectedDim] : 1;
    Index step = range.selectedDim ? range.step : 1;
    // A step that is never taken may be large enough to overflow.
    if (!step.isConstant() || !llvm::isInt<32>(*step.getConstant()) ||
        size.is(1))
      step = select(size <= 1, 1, step);
    Condition backward = step < 0;
    window.offsets.push_back(range.start + (size - 1) * min(step, 0));
    window.sizes.push_back(size);
    window.strides.push_back(select(backward, 0 - step, step));
  }
  return window;
}

static SmallVector<Read> getReads(const Selection &selection,
                                  const Shape &extents) {
  SmallVector<Read> reads(extents.size());
  int64_t surplus = extents.size() - selection.shape.size();
  for (auto [windowDim, range] : llvm::enumerate(selection.ranges)) {
    int64_t dim = range.selectedDim ? *range.selectedDim + surplus : -1;
    if (dim < 0)
      continue;
    const Index &size = selection.shape[*range.selectedDim];
    if (extents[dim].is(1) || size.is(1))
      continue;
    reads[dim] = {windowDim, range.step < 0,
                  extents[dim].isSameAs(size) ? false : extents[dim] == 1};
  }
  return reads;
}

/// Whether `value` is the window's contents, but for dimensions of extent 1.
static bool fillsWindow(Value value, ArrayRef<Read> reads,
                        RankedTensorType windowType) {
  auto type = cast<RankedTensorType>(value.getType());
  for (auto [read, extent] : llvm::zip(reads, type.getShape()))
    if (!read.isAffine() || (!read.windowDim && extent != 1))
      return false;
  return isRankReducedType(windowType, type) ==
         SliceVerificationResult::Success;
}

static Value copyWithMap(ImplicitLocOpBuilder &b, Value value,
                         ArrayRef<Read> reads, Value init) {
  auto coordinates = llvm::map_to_vector(reads, [&](const Read &read) {
    return read.windowDim ? b.getAffineDimExpr(*read.windowDim)
                          : b.getAffineConstantExpr(0);
  });
  auto map = AffineMap::get(cast<ShapedType>(init.getType()).getRank(),
                            /*symbolCount=*/0, coordinates, b.getContext());
  return emitGeneric(b, value, map, init,
                     [](ValueRange elements) { return elements[0]; });
}

/// No indexing map can reverse a dynamic extent, or broadcast at run time.
static Value copyByGather(ImplicitLocOpBuilder &b, Value value,
                          ArrayRef<Read> reads, const Shape &sizes,
                          Value init) {
  return emitGather(b, init, [&](const Shape &position) {
    auto coordinates =
        llvm::map_to_vector(reads, [&](const Read &read) -> Index {
          if (!read.windowDim)
            return 0;
          Index coordinate = position[*read.windowDim];
          if (!read.isReversed.isFalse())
            coordinate =
                select(read.isReversed, sizes[*read.windowDim] - 1 - coordinate,
                       coordinate);
          return select(read.isBroadcast, 0, coordinate);
        });
    return emitExtract(b, value, coordinates);
  });
}

Value tx::lowerSetValue(ImplicitLocOpBuilder &b, SetValueOp op,
                        const Checks &checks) {
  Value dest = op.getDest(), value = op.getValue();
  Checks quiet = checks.getQuiet();
  Selection selection = *resolveSelection(op, quiet);
  if (!selection.isBasic() || selection.numLookupDims > 0 ||
      op.getReduce() != Reduction::Assign)
    return lowerScatter(b, dest, selection, UpdateRule::of(op), checks);
  Shape extents = getExtents(b, value);
  // An empty value fits only an empty selection.
  if (llvm::any_of(extents, [](const Index &extent) { return extent.is(0); }))
    return dest;
  TensorSlice window = getWindow(selection);
  return emitWhere(b, checks.allHold() & window.isUsableIn(dest), dest, [&] {
    SmallVector<Read> reads = getReads(selection, extents);
    if (fillsWindow(value, reads, window.getType(dest)))
      return window.insert(b, value, dest);
    // Writing over the old contents lets bufferization update in place.
    Value old = window.extract(b, dest);
    Value updated = llvm::all_of(reads, std::mem_fn(&Read::isAffine))
                        ? copyWithMap(b, value, reads, old)
                        : copyByGather(b, value, reads, window.sizes, old);
    return window.insert(b, updated, dest);
  });
}
