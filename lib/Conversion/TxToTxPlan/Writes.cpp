//===- Writes.cpp - Plan the ops that write a selection -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/Reducer.h"
#include "TxToTxPlan/Planner.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::txplan;

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// Whether `piece` is better written to a new tensor, which spares the copy
/// that an update of a read-only one starts with. An update in a loop, or of
/// another update, already has a buffer to work in.
static bool replacesAll(Operation *op, Value dest, const Piece &piece) {
  auto writer = dest.getDefiningOp<PlanOpInterface>();
  auto hasEnd = [](const SubscriptEntry &entry) {
    return !entry.bounds[1].isAbsent();
  };
  return isa<func::FuncOp>(op->getParentOp()) &&
         (!writer || writer.getOverwrites()) &&
         piece.sizes.size() == piece.dest.size() && isIdentity(piece.dest) &&
         llvm::none_of(cast<SetValueOp>(op).getSubscript().getEntries(),
                       hasEnd);
}

Value Planner::planUpdate(Operation *op, Value dest, const Selection &selection,
                          const UpdateRule &rule) {
  Piece piece = {selection.shape,
                 getSelected(selection),
                 {read(selection.value, selection)}};
  if (selection.isBasic() && rule.reduce == Reduction::Assign)
    return createAssemble(b, dest, piece, Coverage::Partial).getResult();

  piece.sources.push_back({dest, piece.dest});
  if (selection.filter.tensor)
    piece.sources.push_back(read(selection.filter, selection));
  Region body;
  piece.body = &body;
  buildBody(b, body, getArgumentTypes(piece.sources),
            [&](ValueRange elements) -> Value {
              Value old = elements[1];
              Value next = Reducer(b, getElementTypeOrSelf(dest), rule)
                               .updateOnce(old, elements[0]);
              return selection.filter.tensor
                         ? arith::SelectOp::create(b, elements[2], next, old)
                         : next;
            });
  if (replacesAll(op, dest, piece))
    return assembleNew(dest.getType(), getShape(dest), piece);
  return createAssemble(b, dest, piece, Coverage::Partial).getResult();
}

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

static Order getOrder(const UpdateRule &rule, Type element) {
  if (rule.uniqueIndices)
    return Order::Unique;
  bool rounds = isa<FloatType, ComplexType>(element) &&
                rule.reduce != Reduction::Min && rule.reduce != Reduction::Max;
  return rule.reduce == Reduction::Assign || (rule.deterministic && rounds)
             ? Order::RowMajor
             : Order::Any;
}

static bool settlesNaNs(const UpdateRule &rule, Type element) {
  return rule.deterministic && rule.reduce != Reduction::Assign &&
         isa<FloatType, ComplexType>(element);
}

static CombinerAttr getKind(const UpdateRule &rule, Type element) {
  switch (rule.reduce) {
  case Reduction::Add:
  case Reduction::Mean:
    // An atomic add leaves the bits of a NaN to the hardware, and takes no
    // complex number.
    if (settlesNaNs(rule, element) || isa<ComplexType>(element))
      return {};
    return CombinerAttr::get(element.getContext(), Combiner::Add);
  case Reduction::Min:
    return CombinerAttr::get(element.getContext(), Combiner::Min);
  case Reduction::Max:
    return CombinerAttr::get(element.getContext(), Combiner::Max);
  default:
    return {};
  }
}

static void buildReduction(ImplicitLocOpBuilder &b, ScatterOp scatter,
                           const UpdateRule &rule) {
  Reducer reducer(b, getElementTypeOrSelf(scatter.getDest()), rule);
  Type type = reducer.getSumType();
  scatter.setIdentityAttr(reducer.getIdentity());
  scatter.setResets(!rule.includeSelf);
  if (reducer.widens()) {
    buildBody(b, scatter.getWiden(), reducer.getElementType(),
              [&](ValueRange operands) { return reducer.widen(operands[0]); });
    buildBody(b, scatter.getNarrow(), type,
              [&](ValueRange operands) { return reducer.narrow(operands[0]); });
  }
  buildBody(b, scatter.getCombiner(), {type, type},
            [&](ValueRange operands) { return reducer.combine(operands); });
  if (rule.reduce == Reduction::Mean)
    buildBody(b, scatter.getFinish(), {type, b.getIndexType()},
              [&](ValueRange operands) {
                return reducer.divide(operands[0], operands[1]);
              });
}

/// Adds a loop of `size` trips that moves nothing.
static void insertLoop(Piece &piece, unsigned position, const Index &size) {
  auto insertStep = [&](Window &window) {
    for (Coordinate &coordinate : window)
      coordinate.steps.insert(coordinate.steps.begin() + position, Index(0));
  };
  piece.sizes.insert(piece.sizes.begin() + position, size);
  insertStep(piece.dest);
  for (Source &source : piece.sources)
    insertStep(source.window);
}

Value Planner::planScatter(Operation *op, Value dest,
                           const Selection &selection, const UpdateRule &rule) {
  checkUnread(op, selection);
  Piece piece = {selection.shape, getSelected(selection),
                 readIndices(selection)};
  if (selection.filter.tensor)
    piece.sources.push_back(read(selection.filter, selection));
  SmallVector<Type> entryTypes = getArgumentTypes(piece.sources);
  piece.sources.push_back(read(selection.value, selection));

  // Indices of rank 0 make each row a line, with one update.
  unsigned axis = selection.firstLookupDim;
  if (selection.numLookupDims == 0) {
    axis = std::max<size_t>(piece.sizes.size(), 1) - 1;
    insertLoop(piece, axis, 1);
  }
  for (const Selection::Lookup &lookup : selection.lookups) {
    insertLoop(piece, piece.sizes.size(), lookup.extent);
    if (lookup.dim)
      piece.dest[*lookup.dim].steps.back() = 1;
  }
  // A filter is one more index, which has one slot where it is true.
  if (selection.filter.tensor)
    insertLoop(piece, piece.sizes.size(), 1);

  SmallVector<Value> symbols;
  PieceAttr attr = encodePiece(b, piece, symbols);
  Type element = getElementTypeOrSelf(dest);
  auto scatter = ScatterOp::create(
      b, dest.getType(),
      llvm::map_to_vector(piece.sources, std::mem_fn(&Source::buffer)), dest,
      symbols, attr, axis, std::max(selection.numLookupDims, 1U),
      getOrder(rule, element), TypedAttr(),
      /*resets=*/false, settlesNaNs(rule, element), getKind(rule, element));
  if (rule.reduce != Reduction::Assign)
    buildReduction(b, scatter, rule);

  OpBuilder::InsertionGuard guard(b);
  Block *block =
      b.createBlock(&scatter.getSlots(), {}, entryTypes,
                    SmallVector<Location>(entryTypes.size(), b.getLoc()));
  SmallVector<Value> slots;
  for (auto [lookup, entry] :
       llvm::zip_first(selection.lookups, block->getArguments()))
    slots.push_back(emitSlot(op, lookup, entry));
  if (selection.filter.tensor) {
    Value index =
        select(Condition(b, block->getArguments().back()), 0, 1).materialize(b);
    slots.push_back(SlotOp::create(b, index, Index(1).materialize(b),
                                   /*wraps=*/false, StringAttr()));
  }
  txplan::YieldOp::create(b, slots);
  return scatter.getResult();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// Whether no two positions can have the same coordinates.
static bool isOneToOne(const Selection &selection) {
  return selection.numLookupDims == 0 || selection.lookups.empty() ||
         (selection.lookups.front().maskDim &&
          !selection.lookups.front().indices.broadcasts);
}

Value Planner::planWrite(Operation *op, Value dest, const Selection &selection,
                         UpdateRule rule) {
  dest = b.createOrFold<tensor::CastOp>(op->getResult(0).getType(), dest);
  rule.uniqueIndices |= isOneToOne(selection);
  return selection.lookups.empty() ? planUpdate(op, dest, selection, rule)
                                   : planScatter(op, dest, selection, rule);
}

Planner::Results Planner::plan(SetValueOp op) {
  FailureOr<Selection> selection = resolveSelection(op, *this);
  if (failed(selection))
    return {op.getDest()};
  return {planWrite(op, op.getDest(), *selection, UpdateRule::of(op))};
}

Planner::Results Planner::plan(PutAlongAxisOp op) {
  FailureOr<Selection> selection = resolveSelection(op, *this);
  if (failed(selection) || !hasUsableValues(op))
    return {b.createOrFold<tensor::CastOp>(op.getType(), op.getDest())};
  return {planWrite(op, op.getDest(), *selection, UpdateRule::of(op))};
}

Planner::Results Planner::plan(tensor::InsertSliceOp op) {
  return {
      planWrite(op, op.getDest(), resolveSlice(op, op.getDest(), *this), {})};
}
