//===- ConcatAndSplit.cpp - From concat and split to slices ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxToLinalg/Lowering.h"

using namespace mlir;
using namespace mlir::tx;

/// One-Shot Bufferize takes cubic time in the length of a chain of insertions,
/// so more inputs than this are joined in groups, at the cost of another copy.
static constexpr size_t kMaxChainLength = 32;

namespace {
/// An input of a concat, with its extent along the axis.
struct Part {
  Value tensor;
  Index extent;
};
} // namespace

static Value insertParts(ImplicitLocOpBuilder &b, ArrayRef<Part> parts,
                         Value result, int64_t axis, Shape sizes) {
  Index offset = 0;
  for (const Part &part : parts) {
    sizes[axis] = part.extent;
    TensorSlice window = TensorSlice::along(axis, offset, sizes);
    result = emitWhere(b, window.isUsableIn(result), result, [&] {
      return window.insert(b, emitCast(b, part.tensor, window.getType(result)),
                           result);
    });
    offset = offset + part.extent;
  }
  return result;
}

static SmallVector<Part> joinGroups(ImplicitLocOpBuilder &b,
                                    ArrayRef<Part> parts, int64_t axis,
                                    Shape shape) {
  SmallVector<Part> groups;
  while (!parts.empty()) {
    ArrayRef<Part> group = parts.take_front(kMaxChainLength);
    parts = parts.drop_front(group.size());
    shape[axis] = 0;
    for (const Part &part : group)
      shape[axis] = shape[axis] + part.extent;
    Type type =
        getTensorType(shape, getElementTypeOrSelf(group.front().tensor));
    groups.push_back(
        {insertParts(b, group, emitEmpty(b, type, shape), axis, shape),
         shape[axis]});
  }
  return groups;
}

Value tx::lowerConcat(ImplicitLocOpBuilder &b, ConcatOp op, const Shape &shape,
                      const Checks &checks) {
  int64_t axis = normalizeAxis(op.getAxis(), shape.size());
  Value init = emitEmpty(b, op.getType(), shape);
  return emitWhere(b, checks.allHold(), init, [&] {
    SmallVector<Part> parts;
    for (Value input : op.getInputs())
      parts.push_back({input, getExtents(b, input)[axis]});
    while (parts.size() > kMaxChainLength)
      parts = joinGroups(b, parts, axis, shape);
    return insertParts(b, parts, init, axis, shape);
  });
}

SmallVector<Value> tx::lowerSplit(ImplicitLocOpBuilder &b, SplitOp op,
                                  ArrayRef<Shape> shapes,
                                  const Checks &checks) {
  int64_t axis = normalizeAxis(op.getAxis(), shapes.front().size());
  SmallVector<Value> parts;
  Index offset = 0;
  for (auto [shape, resultType] : llvm::zip(shapes, op.getResultTypes())) {
    Type type = resultType;
    TensorSlice window = TensorSlice::along(axis, offset, shape);
    auto extract = [&] {
      return emitCast(b, window.extract(b, op.getInput()), type);
    };
    Condition usable = checks.allHold() & window.isUsableIn(op.getInput());
    Shape fallback = shape;
    fallback[axis] = max(shape[axis], 0);
    parts.push_back(
        emitWhere(b, usable, emitEmpty(b, type, fallback), extract));
    offset = offset + shape[axis];
  }
  return parts;
}
