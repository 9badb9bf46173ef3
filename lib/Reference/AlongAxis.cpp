//===- AlongAxis.cpp - Naive take_along_axis and put_along_axis -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Indexing.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::tx::reference;

static Position atLeast1D(const Array &array) {
  return array.getRank() == 0 ? Position{1} : Position(array.getShape());
}

static llvm::Expected<Position> getUpdateShape(PutAlongAxisOp op, int64_t axis,
                                               ArrayRef<Array> operands) {
  Position updates = atLeast1D(operands[0]), indices = atLeast1D(operands[1]);
  ArrayRef<int64_t> values = operands[2].getShape();
  updates[axis] = indices[axis];
  bool fits =
      op.getBroadcast()
          ? broadcastsTo(indices, updates) && broadcastsTo(values, updates)
          : llvm::equal(indices, updates, std::less_equal<>()) &&
                (values.empty() ||
                 llvm::equal(indices, values, std::less_equal<>()));
  if (!fits)
    return makeError("indices of shape ", describe(indices),
                     " and values of shape ", describe(values),
                     " do not fit a destination of shape ",
                     describe(operands[0].getShape()),
                     op.getBroadcast() ? " (C3)" : " (C4)");
  return op.getBroadcast() ? updates : indices;
}

/// Checks the indices, unless `shape` is empty.
static llvm::Expected<Selected> selectAlong(const Array &tensor,
                                            const Array &indices, int64_t axis,
                                            const Position &shape,
                                            OutOfRange outOfRange) {
  Position extents = atLeast1D(tensor);
  int64_t extent = extents[axis];
  bool isChecked = outOfRange == OutOfRange::Error ||
                   (outOfRange == OutOfRange::Clamp && extent == 0);
  if (isChecked && !llvm::is_contained(shape, 0))
    if (std::optional<APSInt> index = findBadIndex(indices, extent))
      return makeError("index ", *index, " is out of range for axis ", axis,
                       " of extent ", extent, " (C5)");
  auto find = [=](const Position &position) -> std::optional<int64_t> {
    std::optional<int64_t> index =
        confine(indices, position, extent, outOfRange);
    if (!index)
      return std::nullopt;
    Position at = position;
    at[axis] = *index;
    return locate(extents, at);
  };
  return Selected{shape, find};
}

Results reference::evaluate(TakeAlongAxisOp op, ArrayRef<Array> operands) {
  const Array &source = operands[0], &indices = operands[1];
  Position extents = atLeast1D(source), shape = atLeast1D(indices);
  int64_t rank = shape.size(), axis = wrap(op.getAxis(), rank);
  for (int64_t dim = 0; dim < rank; ++dim) {
    if (dim == axis)
      continue;
    if (op.getBroadcast() && shape[dim] == 1)
      shape[dim] = extents[dim];
    if (op.getBroadcast() ? extents[dim] != shape[dim] && extents[dim] != 1
                          : extents[dim] < shape[dim])
      return makeError("indices of shape ", describe(indices.getShape()),
                       " do not fit a source of shape ", describe(extents),
                       op.getBroadcast() ? " (C3)" : " (C4)");
  }
  llvm::Expected<Selected> selected =
      selectAlong(source, indices, axis, shape, op.getOutOfRange());
  if (!selected)
    return selected.takeError();
  llvm::Expected<Array> result = read(source, *selected);
  if (result && indices.getRank() == 0)
    return single(result->reshape(op.getType()));
  return single(std::move(result));
}

Results reference::evaluate(PutAlongAxisOp op, ArrayRef<Array> operands) {
  const Array &dest = operands[0], &indices = operands[1];
  if (indices.getNumElements() == 0)
    return single(dest);
  int64_t axis =
      wrap(op.getAxis(), static_cast<int64_t>(atLeast1D(dest).size()));
  llvm::Expected<Position> updates = getUpdateShape(op, axis, operands);
  if (!updates)
    return updates.takeError();
  llvm::Expected<Selected> selected =
      selectAlong(dest, indices, axis, *updates, op.getOutOfRange());
  if (!selected)
    return selected.takeError();
  return single(update(dest, *selected, operands[2], UpdateRule::of(op)));
}
