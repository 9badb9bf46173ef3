//===- Selections.cpp - Plan the indices and masks of a selection ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/ControlFlow.h"
#include "TxToTxPlan/Planner.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::txplan;

Index Planner::countTrue(Value mask) {
  while (isa_and_nonnull<tensor::CastOp, tensor::ExpandShapeOp,
                         tensor::CollapseShapeOp>(mask.getDefiningOp()))
    mask = mask.getDefiningOp()->getOperand(0);
  if (DenseElementsAttr entries; matchPattern(mask, m_Constant(&entries)))
    return DynamicShapeContext::countTrue(mask);
  auto argument = dyn_cast<BlockArgument>(mask);
  if (!argument || !isa<func::FuncOp>(argument.getOwner()->getParentOp()))
    return {b, txplan::CountOp::create(b, mask).getCount()};

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(argument.getOwner());
  return {b, ArgumentCountOp::create(b, argument.getArgNumber()).getCount()};
}

Planner::Results Planner::plan(tx::CountOp op) {
  return {countTrue(op.getMask()).materialize(b)};
}

Window Planner::getSelected(const Selection &selection) {
  unsigned numLoops = selection.shape.size();
  Window window;
  for (const Selection::Range &range : selection.ranges)
    window.push_back(range.selectedDim
                         ? Coordinate::along(*range.selectedDim, numLoops,
                                             range.start, range.step)
                         : Coordinate::fixed(numLoops, range.start));
  return window;
}

static Coordinate walk(std::optional<unsigned> loop, unsigned numLoops,
                       const Condition &staysPut) {
  return loop ? Coordinate::along(*loop, numLoops, 0, select(staysPut, 0, 1))
              : Coordinate::fixed(numLoops);
}

Source Planner::read(const Selection::Operand &operand,
                     const Selection &selection) {
  Source source = {operand.tensor, {}};
  for (auto [loop, extent] :
       llvm::zip_equal(operand.dims, getShape(operand.tensor)))
    source.window.push_back(walk(loop, selection.shape.size(),
                                 operand.broadcasts ? extent == 1 : false));
  return source;
}

SmallVector<Source, 1> Planner::readIndices(const Selection &selection) {
  unsigned numLoops = selection.shape.size();
  SmallVector<Source, 1> sources;
  Value places;
  for (const Selection::Lookup &lookup : selection.lookups) {
    const Selection::Operand &indices = lookup.indices;
    if (!lookup.maskDim) {
      sources.push_back(read(indices, selection));
      continue;
    }
    if (*lookup.maskDim == 0) {
      Shape shape = {cast<ShapedType>(indices.tensor.getType()).getRank(),
                     lookup.count};
      Value empty = createEmpty(getTensorType(shape, b.getI64Type()), shape);
      places =
          ScanOp::create(b, empty.getType(), indices.tensor, Value(), empty)
              .getResult();
    }
    sources.push_back({places,
                       {Coordinate::fixed(numLoops, *lookup.maskDim),
                        walk(indices.dims.front(), numLoops,
                             indices.broadcasts ? lookup.count == 1 : false)}});
  }
  return sources;
}

static bool isUnsigned(Value indices) {
  return getElementTypeOrSelf(indices).isUnsignedInteger();
}

static Index readEntry(ImplicitLocOpBuilder &b, Value indices, Value entry) {
  if (entry.getType().isIndex())
    return {b, entry};
  if (isUnsigned(indices))
    return {
        b,
        arith::IndexCastUIOp::create(b, b.getIndexType(), entry).getResult()};
  return {b,
          arith::IndexCastOp::create(b, b.getIndexType(), entry).getResult()};
}

/// Without a `message`, a bad index is no error.
static Value createSlot(ImplicitLocOpBuilder &b, Value indices,
                        const Index &index, const Index &extent, bool wraps,
                        std::optional<std::string> message) {
  if (message && isUnsigned(indices))
    for (size_t at = message->find("{0}"); at != message->npos;
         at = message->find("{0}", at))
      message->replace(at, 3, "{0:u}");
  Value number = index.materialize(b);
  return SlotOp::create(b, number, extent.materialize(b),
                        wraps && !isUnsigned(indices),
                        message ? b.getStringAttr(*message) : StringAttr());
}

Value Planner::emitSlot(Operation *op, const Selection::Lookup &lookup,
                        Value entry) {
  Value indices = lookup.indices.tensor;
  Index index = readEntry(b, indices, entry);
  if (lookup.outOfRange == OutOfRange::Error)
    return createSlot(
        b, indices, index, lookup.extent, !lookup.isOffset,
        (op->getName().stripDialect() + ": " + lookup.message).str());
  if (lookup.outOfRange == OutOfRange::Clamp && !lookup.maskDim) {
    Index last = lookup.extent - 1;
    index = select(index < 0, isUnsigned(indices) ? last : 0, min(index, last));
  }
  return createSlot(b, indices, index, lookup.extent, /*wraps=*/false,
                    std::nullopt);
}

/// Gathers each entry from itself, by a slot that does not move.
void Planner::planCheck(RequireInRangeOp op) {
  Value indices = op.getIndices();
  emitIf(b, {b, op.getCondition()}, [&] {
    Shape shape = getShape(indices);
    Index extent = max(getIndex(op.getExtent()), 0);
    Source entries = {indices, getIdentityWindow(shape.size())},
           gathered = entries;
    gathered.lookups.emplace_back(shape.size());
    auto emit = [&](ValueRange arguments) -> Value {
      Value slot = createSlot(b, indices, readEntry(b, indices, arguments[0]),
                              extent, /*wraps=*/true, op.getMessage().str());
      return ReadOp::create(b, arguments[0].getType(), arguments[1], slot);
    };
    KeepOp::create(
        b, compute(indices.getType(), shape, {entries, gathered}, emit));
  });
  op.erase();
}

void Planner::checkUnread(Operation *op, const Selection &selection) {
  for (const Selection::Lookup &lookup : selection.lookups) {
    // A second reader would keep computed indices from fusing. No result
    // depends on them where this check runs.
    if (lookup.indices.tensor.getDefiningOp<AssembleOp>())
      continue;
    if (RequireInRangeOp guard =
            emitIndexGuard(b, op, lookup, lookup.isCheckedUnread))
      planCheck(guard);
  }
}
