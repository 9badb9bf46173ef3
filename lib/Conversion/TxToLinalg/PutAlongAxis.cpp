//===- PutAlongAxis.cpp - From put_along_axis to loops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Loops and not `linalg`, since the order of updates to one slot matters.

#include "Codegen/Kernel/Elements.h"
#include "Codegen/Kernel/Reducer.h"
#include "TxToLinalg/Lowering.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tx;

/// `arith` refuses unsigned types, and no other upstream op that bufferizes can
/// change the sign of a type. The casts cancel in the LLVM dialect.
static Value castSign(ImplicitLocOpBuilder &b, Value scalar, Type type) {
  if (scalar.getType() == type)
    return scalar;
  return UnrealizedConversionCastOp::create(b, type, scalar).getResult(0);
}

namespace {
/// Emits the passes over the updates of one op.
class UpdateEmitter {
public:
  UpdateEmitter(ImplicitLocOpBuilder &b, PutAlongAxisOp op,
                const Shape &updates, const Checks &checks)
      : b(b), op(op), updates(updates), checks(checks), reducer(b, op) {}

  Value emit(Value dest) {
    if (op.getReduce() == Reduction::Assign)
      return updateSlots(dest, [&](const Shape &position, Value) {
        return read(op.getValues(), position);
      });
    Value sums = reducer.widens() ? widen(dest) : dest;
    sums = combine(op.getIncludeSelf() ? sums : resetSlots(sums));
    if (!reducer.widens() && op.getReduce() != Reduction::Mean)
      return sums;
    return finish(sums, reducer.widens() ? dest : sums);
  }

private:
  Value read(Value tensor, const Shape &position) {
    if (op.getBroadcast() || cast<ShapedType>(tensor.getType()).getRank() == 0)
      return emitExtract(b, tensor, getBroadcastPosition(b, tensor, position));
    return emitExtract(b, tensor, position);
  }

  /// For each update in row-major order, replaces its slot of `init` by a
  /// function of the update's position and the slot's element. A bad index is
  /// skipped.
  Value updateSlots(Value init,
                    function_ref<Value(const Shape &, Value)> emitElement) {
    int64_t axis = normalizeAxis(op.getAxis(), updates.size());
    Shape extents = getExtents(b, init);
    Index extent = extents.empty() ? 1 : extents[axis];
    bool isFirstPass = !std::exchange(hasCheckedIndices, true);
    return emitLoops(
        b, updates, init, [&](const Shape &position, Value tensor) {
          Value element = read(op.getIndices(), position);
          bool isUnsigned = element.getType().isUnsignedInteger();
          element =
              castSign(b, element, txplan::getBodyType(element.getType()));
          Index index = isUnsigned
                            ? Index(b, resize(b, element, b.getIndexType()))
                            : toIndex(b, element);
          Shape slot = position;
          slot[axis] =
              isUnsigned ? index : select(index < 0, index + extent, index);
          Condition inRange = (slot[axis] >= 0) & (slot[axis] < extent);
          if (isFirstPass)
            checks.emitAssert(
                inRange,
                "an index is out of range for axis {0} of extent {1} (C5)",
                {axis, extent});
          slot.truncate(extents.size());
          return emitWhere(b, inRange, tensor, [&]() -> Value {
            Value updated = emitElement(position, emitExtract(b, tensor, slot));
            return tensor::InsertOp::create(
                b, castSign(b, updated, getElementTypeOrSelf(tensor)), tensor,
                materialize(b, slot));
          });
        });
  }

  Value resetSlots(Value dest) {
    Value identity = emitConstant(b, reducer.getIdentity());
    return updateSlots(dest, [&](const Shape &, Value) { return identity; });
  }

  Value combine(Value dest) {
    return updateSlots(dest, [&](const Shape &position, Value old) {
      Value update = read(op.getValues(), position);
      update = reducer.widen(castSign(b, update, reducer.getElementType()));
      return reducer.combine({castSign(b, old, reducer.getSumType()), update});
    });
  }

  Value countUpdates(Value dest) {
    Type type = op.getType().clone(b.getIndexType());
    Value zeros = emitZeros(b, emitEmpty(b, type, getExtents(b, dest)));
    return updateSlots(zeros, [&](const Shape &, Value count) {
      return (Index(b, count) + 1).materialize(b);
    });
  }

  AffineMap getIdentityMap() {
    return b.getMultiDimIdentityMap(op.getType().getRank());
  }

  Value widen(Value dest) {
    Value empty = emitEmpty(b, op.getType().clone(reducer.getSumType()),
                            getExtents(b, dest));
    return emitGeneric(
        b, dest, getIdentityMap(), empty,
        [&](ValueRange elements) { return reducer.widen(elements[0]); });
  }

  /// Writes the slots of `dest` that were hit. The others keep their bits.
  Value finish(Value sums, Value dest) {
    SmallVector<Value, 2> inputs = {countUpdates(sums)};
    if (sums != dest)
      inputs.push_back(sums);
    SmallVector<AffineMap> maps(inputs.size(), getIdentityMap());
    return emitGeneric(b, inputs, maps, dest, [&](ValueRange elements) {
      Value count = elements[0], old = elements.back();
      return emitWhere(b, Index(b, count) > 0, old, [&] {
        Value sum = castSign(b, elements[1], reducer.getSumType());
        if (op.getReduce() == Reduction::Mean)
          sum = reducer.divide(sum, count);
        return castSign(b, reducer.narrow(sum), old.getType());
      });
    });
  }

  ImplicitLocOpBuilder &b;
  PutAlongAxisOp op;
  const Shape &updates;
  const Checks &checks;
  Reducer reducer;
  bool hasCheckedIndices = false;
};
} // namespace

Value tx::lowerPutAlongAxis(ImplicitLocOpBuilder &b, PutAlongAxisOp op,
                            const Checks &checks) {
  Value dest = emitCast(b, op.getDest(), op.getType());
  if (!hasUsableValues(op))
    return dest;
  DynamicShapeContext context(b, DynamicShapeContext::Guards::Skip);
  Shape updates = *resolveUpdateShape(op, context);
  return emitWhere(b, checks.allHold() & !isEmpty(updates), dest, [&] {
    return UpdateEmitter(b, op, updates, checks).emit(dest);
  });
}
