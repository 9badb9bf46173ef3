//===- Weave.cpp - A concat, seen from its result -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/Weave.h"

#include "tensorx/Dialect/Tx/IR/TxOps.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::txplan;

/// The only coordinate of the destination in which the pieces differ.
static std::optional<size_t> findSeam(ArrayRef<Piece> pieces) {
  std::optional<size_t> seam;
  for (const Piece &piece : pieces) {
    if (!piece.isMove() || piece.sizes.size() != pieces[0].sizes.size())
      return std::nullopt;
    for (auto [dim, own, first] : llvm::enumerate(piece.dest, pieces[0].dest)) {
      if (!llvm::equal(own.steps, first.steps, std::mem_fn(&Index::isSameAs)))
        return std::nullopt;
      if (own.start.isSameAs(first.start))
        continue;
      if (seam.value_or(dim) != dim)
        return std::nullopt;
      seam = dim;
    }
  }
  return seam;
}

/// The loop that walks the coordinate `seam` one by one, and no other.
static std::optional<size_t> findAxis(const Window &window, size_t seam) {
  auto moves = [](const Index &step) { return !step.is(0); };
  const Shape &steps = window[seam].steps;
  size_t axis = llvm::find_if(steps, moves) - steps.begin();
  if (llvm::count_if(steps, moves) != 1 || !steps[axis].is(1) ||
      llvm::count_if(window, [&](const Coordinate &coordinate) {
        return moves(coordinate.steps[axis]);
      }) != 1)
    return std::nullopt;
  return axis;
}

/// The stride of one loop that walks as `loops` do. `holds` learns if one does.
static Index flatten(ArrayRef<Loop> loops, Condition &holds) {
  Index stride = loops.back().strides[0], count = loops.back().size;
  for (const Loop &loop : llvm::reverse(loops.drop_back())) {
    holds = holds & ((loop.size == 1) | (count == 1) |
                     (loop.strides[0] == stride * count));
    stride = select(count == 1, loop.strides[0], stride);
    count = count * loop.size;
  }
  return stride;
}

/// Sees one access as rows, which start at the loop `axis`.
static Weave::Part describeRows(ImplicitLocOpBuilder &b, const Shape &sizes,
                                const Source &access, size_t axis,
                                Weave &weave) {
  LoopNest nest = getLoopNest(b, sizes, access);
  ArrayRef<Loop> loops = nest.loops;
  Index length = product(ArrayRef(sizes).drop_front(axis));
  Condition isEven = true;
  Index stride = flatten(loops.drop_front(axis), isEven);
  Index pitch = flatten(loops.take_front(axis), isEven);
  Condition isDense = stride == weave.elementBytes;
  if (!isDense.isTrue())
    isDense = isDense | (length <= 1);
  weave.holds = weave.holds & isEven & isDense;
  return {nest.bases[0], pitch, 0, length * weave.elementBytes};
}

std::optional<Weave> Weave::match(ImplicitLocOpBuilder &b, AssembleOp op) {
  if (op.getPieces().size() < 2)
    return std::nullopt;
  Pieces pieces = getPieces(b, op);
  std::optional<size_t> seam = findSeam(pieces);
  size_t axis = seam ? findAxis(pieces[0].dest, *seam).value_or(0) : 0;
  if (axis == 0)
    return std::nullopt;

  Weave weave;
  weave.elementBytes = getStorageBytes(getElementTypeOrSelf(op.getDest()));
  Shape sizes = pieces[0].sizes;
  Index extent = 0, start = 0;
  for (const Piece &piece : pieces) {
    for (auto [loop, own, first] : llvm::enumerate(piece.sizes, sizes))
      if (loop != axis)
        weave.holds = weave.holds & (own == first);
    weave.holds = weave.holds & (piece.dest[*seam].start ==
                                 pieces[0].dest[*seam].start + extent);
    Part part = describeRows(b, piece.sizes, piece.sources[0], axis, weave);
    part.start = std::exchange(start, start + part.width);
    weave.parts.push_back(part);
    extent = extent + piece.sizes[axis];
  }
  sizes[axis] = extent;
  Part whole =
      describeRows(b, sizes, {op.getDest(), pieces[0].dest}, axis, weave);
  weave.address = whole.address;
  weave.pitch = whole.pitch;
  weave.width = whole.width;
  weave.numRows = product(ArrayRef(sizes).take_front(axis));
  weave.holds = weave.holds & (weave.width > 0) & (weave.numRows > 0);
  if (weave.holds.isFalse())
    return std::nullopt;
  return weave;
}
