//===- UpdateChains.cpp - Long chains as one op ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "UpdateChains.h"

#include "TensorUses.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::txplan;

/// A merged op reads all its values at once, which keeps them alive for longer.
static constexpr size_t kMinMergedLength = 32;
/// A cut copies a value that is still an argument's, so it must pay for itself.
static constexpr size_t kMinCutLength = 64;
/// The number of pieces and the location of each op that was merged.
static constexpr StringLiteral kCountsAttrName = "txplan.counts";
static constexpr StringLiteral kLocationsAttrName = "txplan.locations";

static AssembleOp getPreviousUpdate(AssembleOp op) {
  auto previous = op.getDest().getDefiningOp<AssembleOp>();
  bool isLink = previous && !op.getOverwrites() && !previous.getOverwrites() &&
                previous->getBlock() == op->getBlock() &&
                hasOneDataUse(op.getDest());
  return isLink ? previous : nullptr;
}

static void merge(ArrayRef<AssembleOp> lastToFirst) {
  AssembleOp last = lastToFirst.front(), first = lastToFirst.back();
  ImplicitLocOpBuilder b(last.getLoc(), last);
  Pieces pieces;
  SmallVector<int64_t> counts;
  SmallVector<Attribute> locations;
  for (AssembleOp op : llvm::reverse(lastToFirst)) {
    pieces.append(getPieces(b, op));
    counts.push_back(op.getPieces().size());
    locations.push_back(LocationAttr(op.getLoc()));
  }
  Value start = first.getDest();
  AssembleOp merged = createAssemble(b, start, pieces, Coverage::Partial);
  merged->setAttr(kCountsAttrName, b.getDenseI64ArrayAttr(counts));
  merged->setAttr(kLocationsAttrName, b.getArrayAttr(locations));
  for (AssembleOp op : lastToFirst) {
    op.getResult().replaceAllUsesWith(op == last ? merged.getResult() : start);
    op.erase();
  }
}

void txplan::mergeUpdateChains(Operation *root) {
  SmallVector<AssembleOp> ops;
  root->walk([&](AssembleOp op) { ops.push_back(op); });
  DenseSet<Operation *> seen;
  for (AssembleOp last : llvm::reverse(ops)) {
    SmallVector<AssembleOp> chain;
    for (AssembleOp op = last; op && seen.insert(op).second;
         op = getPreviousUpdate(op))
      chain.push_back(op);
    if (chain.size() >= kMinMergedLength)
      merge(chain);
  }
}

void txplan::cutUpdateChains(Block &block) {
  SmallVector<Value> updated;
  for (Operation &op : block)
    if (isa<PlanOpInterface, scf::ForOp, scf::IfOp>(op))
      llvm::copy_if(
          op.getResults(), std::back_inserter(updated),
          [](Value result) { return isa<TensorType>(result.getType()); });
  if (updated.size() < kMinCutLength)
    return;
  OpBuilder builder(block.getParentOp()->getContext());
  for (Value value : updated) {
    builder.setInsertionPointAfterValue(value);
    auto detach = DetachOp::create(builder, value.getLoc(), value);
    value.replaceAllUsesExcept(detach, detach);
  }
}

void txplan::splitUpdateChains(Operation *root) {
  root->walk([](AssembleOp op) {
    auto counts = op->getAttrOfType<DenseI64ArrayAttr>(kCountsAttrName);
    if (!counts)
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Pieces pieces = getPieces(b, op);
    ArrayRef<Piece> rest = pieces;
    for (auto [count, location] :
         llvm::zip(counts.asArrayRef(),
                   op->getAttrOfType<ArrayAttr>(kLocationsAttrName))) {
      b.setLoc(cast<LocationAttr>(location));
      createAssemble(b, op.getDest(), rest.take_front(count),
                     Coverage::Partial);
      rest = rest.drop_front(count);
    }
    op.erase();
  });
}
