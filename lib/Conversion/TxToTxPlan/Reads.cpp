//===- Reads.cpp - Plan the ops that read a selection ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxToTxPlan/Planner.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::txplan;

/// The mask of `tensor[mask]`, where it covers all dimensions, or else null.
static Value getWholeMask(const Selection &selection) {
  if (selection.lookups.empty() || selection.shape.size() != 1)
    return {};
  const Selection::Lookup &last = selection.lookups.back();
  bool isWhole =
      last.maskDim == selection.ranges.size() - 1 && !last.indices.broadcasts;
  return isWhole ? last.indices.tensor : nullptr;
}

Value Planner::planRead(Operation *op, Value source,
                        FailureOr<Selection> selection) {
  Type type = op->getResult(0).getType();
  Shape shape = getResultShapes(op).front();
  if (failed(selection))
    return createEmpty(type, shape);
  if (Value mask = getWholeMask(*selection))
    return ScanOp::create(b, type, mask, source, createEmpty(type, shape))
        .getResult();

  Source selected = {source, getSelected(*selection)};
  if (selection->isBasic())
    return assembleNew(
        type, shape, Piece{shape, getIdentityWindow(shape.size()), {selected}});

  checkUnread(op, *selection);
  for (const Selection::Lookup &lookup : selection->lookups) {
    Shape &steps = selected.lookups.emplace_back(selected.window.size());
    if (lookup.dim)
      steps[*lookup.dim] = 1;
  }
  SmallVector<Source, 1> sources = readIndices(*selection);
  sources.push_back(selected);
  return compute(type, shape, sources, [&](ValueRange arguments) -> Value {
    SmallVector<Value> slots;
    for (auto [lookup, entry] : llvm::zip(selection->lookups, arguments))
      slots.push_back(emitSlot(op, lookup, entry));
    return ReadOp::create(b, getBodyType(type), arguments.back(), slots);
  });
}

Planner::Results Planner::plan(GetValueOp op) {
  return {planRead(op, op.getSource(), resolveSelection(op, *this))};
}

Planner::Results Planner::plan(TakeAlongAxisOp op) {
  return {planRead(op, op.getSource(), resolveSelection(op, *this))};
}

Planner::Results Planner::plan(tensor::ExtractSliceOp op) {
  return {
      planRead(op, op.getSource(), resolveSlice(op, op.getSource(), *this))};
}
