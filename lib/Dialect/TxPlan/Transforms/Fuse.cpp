//===- Fuse.cpp - Splices producers into consumers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TensorUses.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tensorx/Dialect/Tx/IR/ShapeContext.h"
#include "tensorx/Dialect/TxPlan/IR/Piece.h"
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

#include <deque>

namespace mlir::txplan {
#define GEN_PASS_DEF_FUSEPASS
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h.inc"

// These bound a kernel's arguments and code, and the time that fusion takes.
static constexpr size_t kMaxSources = 16;
static constexpr unsigned kMaxBodyOps = 256;
static constexpr size_t kMaxSplicedPieces = 64;
static constexpr unsigned kMaxNearDistance = 64;

static bool feedsOnly(Operation *producer, Operation *consumer) {
  return llvm::all_of(producer->getUses(), [&](OpOperand &use) {
    return !isDataUse(use) ||
           (use.getOwner() == consumer &&
            !cast<DestinationStyleOpInterface>(consumer).isDpsInit(&use));
  });
}

static Value skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// Whether `to` follows closely, and no op up to it can update `tensor`.
static bool followsWithoutUpdate(Value tensor, Operation *from, Operation *to) {
  for (unsigned distance = 0; distance < kMaxNearDistance; ++distance) {
    from = from->getNextNode();
    auto writer = dyn_cast_or_null<PlanOpInterface>(from);
    if (writer ? skipReshapes(writer.getDest()) == tensor
               : !from || from->getNumRegions() > 0)
      return false;
    if (from == to)
      return true;
  }
  return false;
}

/// Whether an op after `from`, up to and including `to`, may update `tensor`.
static bool isUpdatedBetween(Value tensor, Operation *from, Operation *to) {
  tensor = skipReshapes(tensor);
  // A tensor may have thousands of uses.
  if (followsWithoutUpdate(tensor, from, to))
    return false;
  SmallVector<Value> views = {tensor};
  while (!views.empty()) {
    for (OpOperand &use : views.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (isReshape(user)) {
        views.push_back(user->getResult(0));
        continue;
      }
      auto writer = dyn_cast<DestinationStyleOpInterface>(user);
      if (writer ? !writer.isDpsInit(&use)
                 : !isa<scf::ForOp, scf::YieldOp>(user))
        continue;
      // An update that only feeds `to` is about to be written in place there.
      if (writer && user != to && feedsOnly(user, to))
        continue;
      Operation *at = to->getBlock()->findAncestorOpInBlock(*user);
      if (at && from->isBeforeInBlock(at) && !to->isBeforeInBlock(at))
        return true;
    }
  }
  return false;
}

/// Whether the reads of `producer` may happen at `consumer` instead.
static bool canDelayReads(PlanOpInterface producer, Operation *consumer) {
  SmallVector<Value> read = producer.getReads();
  if (producer.getOverwrites())
    llvm::erase(read, producer.getDest());
  else
    read.push_back(producer.getDest());
  if (read.empty())
    return true;
  return producer->getBlock() == consumer->getBlock() &&
         llvm::none_of(read, [&](Value tensor) {
           return isUpdatedBetween(tensor, producer, consumer);
         });
}

/// Reads through an `expand_shape`, whose coordinates are linear in its
/// source's.
static bool readThroughExpansion(ImplicitLocOpBuilder &b, Source &source,
                                 unsigned numLoops) {
  auto expand = source.buffer.getDefiningOp<tensor::ExpandShapeOp>();
  if (!expand || !expand.getSrc().getDefiningOp<AssembleOp>() ||
      !hasOneDataUse(source.buffer))
    return false;
  SmallVector<OpFoldResult> sizes = expand.getMixedOutputShape();
  Window flat;
  for (const ReassociationIndices &group : expand.getReassociationIndices()) {
    flat.push_back(Coordinate::fixed(sizes.size()));
    Index step = 1;
    for (int64_t dim : llvm::reverse(group)) {
      flat.back().steps[dim] = step;
      step = step * Index(b, sizes[dim]);
    }
  }
  source = {expand.getSrc(), compose(flat, source.window, numLoops)};
  return true;
}

/// Moves `op` before `point`, if it can, with the ops that it needs. Only
/// scalars and `tensor.empty` move along, so that no other read changes its
/// place.
static void hoist(Operation *op, Operation *point) {
  SetVector<Operation *> needed;
  needed.insert(op);
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *user = needed[next];
    if (user != op && !isa<tensor::EmptyOp>(user) &&
        (user->getNumRegions() > 0 || !isMemoryEffectFree(user) ||
         llvm::any_of(user->getResultTypes(), llvm::IsaPred<TensorType>)))
      return;
    for (Value operand : user->getOperands()) {
      Operation *definition = operand.getDefiningOp();
      if (definition && definition->getBlock() == point->getBlock() &&
          !definition->isBeforeInBlock(point))
        needed.insert(definition);
    }
  }
  SmallVector<Operation *> ordered = needed.takeVector();
  llvm::sort(ordered, std::mem_fn(&Operation::isBeforeInBlock));
  for (Operation *moved : ordered)
    moved->moveBefore(point);
}

/// The ops that have each tensor as their destination.
using Updates = DenseMap<Value, SmallVector<Operation *, 1>>;

/// Takes a slice of a tensor before that is updated, and not after, which would
/// need a copy of all of it.
static void hoistAboveUpdate(AssembleOp op, const Updates &updates) {
  if (!op.getOverwrites() || op.getSources().size() != 1 ||
      !op.getBodies().front().empty())
    return;
  for (Operation *writer : updates.lookup(op.getSources().front()))
    if (writer->getBlock() == op->getBlock() && writer->isBeforeInBlock(op))
      hoist(op, writer);
}

namespace {
/// Rewrites one op.
class Fuser {
public:
  explicit Fuser(Operation *op) : op(op), b(op->getLoc(), op) {}

  void run(ScatterOp scatter) {
    Piece piece = getPiece(b, scatter);
    Source indices = piece.sources.front();
    piece.sources.erase(piece.sources.begin());
    piece.body = scatter.getUpdate().empty() ? nullptr : &scatter.getUpdate();
    inlineProducers(piece);
    if (fused.empty())
      return;

    piece.sources.insert(piece.sources.begin(), indices);
    SmallVector<Value> symbols;
    scatter.setPieceAttr(encodePiece(b, piece, symbols));
    scatter.getSymbolsMutable().assign(symbols);
    scatter.getSourcesMutable().assign(
        llvm::map_to_vector(piece.sources, std::mem_fn(&Source::buffer)));
    if (piece.body && piece.body != &scatter.getUpdate())
      scatter.getUpdate().takeBody(*piece.body);
    eraseFused();
  }

  void run(AssembleOp assemble) {
    Pieces pending(llvm::reverse(getPieces(b, assemble)));
    Pieces pieces;
    while (!pending.empty()) {
      Piece piece = pending.pop_back_val();
      if (writeInPlace(piece, pending))
        continue;
      inlineProducers(piece);
      pieces.push_back(std::move(piece));
    }
    if (fused.empty())
      return;
    Value result = createAssemble(b, assemble.getDest(), pieces,
                                  assemble.getOverwrites() ? Coverage::Whole
                                                           : Coverage::Partial)
                       .getResult();
    for (auto &[original, parts] : llvm::reverse(updates))
      result = repeatUpdate(original, parts, result);
    assemble.getResult().replaceAllUsesWith(result);
    assemble.erase();
    eraseFused();
  }

private:
  void eraseFused() {
    for (Operation *producer : fused) {
      auto writer = dyn_cast<DestinationStyleOpInterface>(producer);
      if (writer && llvm::none_of(producer->getUses(), isDataUse))
        producer->replaceAllUsesWith(writer.getDpsInits());
      if (producer->use_empty())
        producer->erase();
    }
  }

  void inlineProducers(Piece &piece) {
    for (size_t source = piece.sources.size(); source-- > 0;)
      inlineProducer(piece, source);
  }

  /// Does to `dest` what `original` did to its own destination.
  Value repeatUpdate(Operation *original, ArrayRef<Piece> parts, Value dest) {
    if (isa<AssembleOp>(original))
      return createAssemble(b, dest, parts, Coverage::Partial).getResult();
    SmallVector<Value> symbols;
    PieceAttr piece = encodePiece(b, parts.front(), symbols);
    auto scatter = cast<ScatterOp>(b.clone(*original));
    scatter.setPieceAttr(piece);
    scatter.getSymbolsMutable().assign(symbols);
    scatter.getDestMutable().set(dest);
    scatter->getResult(0).setType(dest.getType());
    return scatter.getResult();
  }

  /// If `piece` only moves the whole result of an assemble or a scatter, queues
  /// that op's work with `piece` as its destination.
  bool writeInPlace(const Piece &piece, SmallVectorImpl<Piece> &pending) {
    if (!piece.isMove())
      return false;
    const Source &source = piece.sources.front();
    auto producer = source.buffer.getDefiningOp<PlanOpInterface>();
    auto assemble = source.buffer.getDefiningOp<AssembleOp>();
    auto scatter = source.buffer.getDefiningOp<ScatterOp>();
    bool isSmall = scatter || (assemble && assemble.getPieces().size() <=
                                               kMaxSplicedPieces);
    if (!isSmall || !hasOneDataUse(source.buffer) ||
        !isIdentity(source.window) || !canDelayReads(producer, op) ||
        !hasShape(source.buffer, piece.sizes, b))
      return false;
    Pieces inner =
        scatter ? Pieces{getPiece(b, scatter)} : getPieces(b, assemble);
    for (Piece &part : inner)
      part.dest = compose(piece.dest, part.dest, part.sizes.size());
    fused.insert(producer);
    if (producer.getOverwrites()) {
      llvm::append_range(pending, llvm::reverse(inner));
      return true;
    }
    updates.emplace_back(producer, std::move(inner));
    pending.push_back(piece);
    pending.back().sources.front().buffer = producer.getDest();
    return true;
  }

  /// Computes a source's elements in the body of `piece`, where that is cheap.
  void inlineProducer(Piece &piece, size_t position) {
    Operation *view = piece.sources[position].buffer.getDefiningOp();
    if (readThroughExpansion(b, piece.sources[position], piece.sizes.size()))
      fused.insert(view);
    Source source = piece.sources[position];
    auto producer = source.buffer.getDefiningOp<AssembleOp>();
    if (!producer || !producer.getOverwrites() ||
        producer.getPieces().size() != 1 || !canDelayReads(producer, op))
      return;
    Piece inner = getPieces(b, producer).front();
    bool isFree = inner.isMove() || inner.sources.empty();
    if (!isIdentity(inner.dest) || (!isFree && !isOnlyUser(source.buffer)) ||
        piece.sources.size() + inner.sources.size() > kMaxSources ||
        (inner.body && piece.body &&
         llvm::hasNItemsOrMore(piece.body->getOps(), kMaxBodyOps)))
      return;

    for (Source &read : inner.sources)
      read.window = compose(read.window, source.window, piece.sizes.size());
    Source *at = piece.sources.erase(piece.sources.begin() + position);
    piece.sources.insert(at, inner.sources.begin(), inner.sources.end());
    fused.insert(producer);
    if (inner.isMove())
      return;
    Region *outer = std::exchange(piece.body, &bodies.emplace_back());
    auto types = llvm::map_to_vector(piece.sources, [](const Source &read) {
      return getBodyType(read.buffer.getType());
    });
    buildBody(b, *piece.body, types, [&](ValueRange arguments) {
      size_t count = inner.sources.size();
      SmallVector<Value> elements = arguments.take_front(position);
      elements.push_back(
          inlineBody(b, *inner.body, arguments.slice(position, count)));
      llvm::append_range(elements, arguments.drop_front(position + count));
      return outer ? inlineBody(b, *outer, elements) : elements.front();
    });
  }

  bool isOnlyUser(Value tensor) const {
    return llvm::all_of(tensor.getUses(), [&](OpOperand &use) {
      return !isDataUse(use) || use.getOwner() == op ||
             fused.contains(use.getOwner());
    });
  }

  Operation *op;
  ImplicitLocOpBuilder b;
  llvm::SetVector<Operation *> fused;
  /// Partial updates that follow the op, last one first.
  SmallVector<std::pair<Operation *, Pieces>, 0> updates;
  std::deque<Region> bodies;
};

struct Fuse : impl::FusePassBase<Fuse> {
  void runOnOperation() override {
    // Producers come first, so each op reads ops that are already fused.
    SmallVector<Operation *> ops;
    // A fused source would cross the bus whole, where its slice would not.
    bool mayTransfer = getOperation()->hasAttr(kHasHostTensorsAttrName);
    Updates updates;
    getOperation().walk([&](PlanOpInterface op) {
      updates[op.getDest()].push_back(op);
      if (op.hasPureTensorSemantics() &&
          (op.transfersWindows() || !mayTransfer))
        ops.push_back(op);
    });
    for (Operation *op : ops)
      if (auto assemble = dyn_cast<AssembleOp>(op))
        hoistAboveUpdate(assemble, updates);
    for (Operation *op : ops)
      TypeSwitch<Operation *>(op).Case<AssembleOp, ScatterOp>(
          [](auto known) { Fuser(known).run(known); });
  }
};
} // namespace
} // namespace mlir::txplan
