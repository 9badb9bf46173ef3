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

#include <deque>

namespace mlir::txplan {
#define GEN_PASS_DEF_FUSEPASS
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h.inc"

// These bound a kernel's arguments and code, and the time that fusion takes.
static constexpr size_t kMaxSources = 16;
static constexpr unsigned kMaxBodyOps = 256;
static constexpr size_t kMaxSplicedPieces = 64;

/// Whether an op after `from`, up to and including `to`, may update `tensor`.
static bool isUpdatedBetween(Value tensor, Operation *from, Operation *to) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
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
      Operation *at = to->getBlock()->findAncestorOpInBlock(*user);
      if (at && from->isBeforeInBlock(at) && !to->isBeforeInBlock(at))
        return true;
    }
  }
  return false;
}

/// Whether the reads of `producer` may happen at `consumer` instead.
static bool canDelayReads(AssembleOp producer, Operation *consumer) {
  SmallVector<Value> read = llvm::filter_to_vector(
      ValueRange(producer.getSources()),
      [](Value source) { return isa<TensorType>(source.getType()); });
  if (!producer.getOverwrites())
    read.push_back(producer.getDest());
  if (read.empty())
    return true;
  return producer->getBlock() == consumer->getBlock() &&
         llvm::none_of(read, [&](Value tensor) {
           return isUpdatedBetween(tensor, producer, consumer);
         });
}

static bool hasShape(Value tensor, const Shape &sizes,
                     ImplicitLocOpBuilder &b) {
  // `tensor.dim` ops that say the same thing need not be one value.
  auto isSame = [&](const Index &lhs, const Index &rhs) {
    if (lhs.isSameAs(rhs) || lhs.isConstant() || rhs.isConstant())
      return lhs.isSameAs(rhs);
    auto first = lhs.materialize(b).getDefiningOp<tensor::DimOp>();
    auto second = rhs.materialize(b).getDefiningOp<tensor::DimOp>();
    return first && second && first.getSource() == second.getSource() &&
           first.getConstantIndex() == second.getConstantIndex();
  };
  return llvm::equal(getExtents(b, tensor), sizes, isSame);
}

namespace {
/// Rewrites one `txplan.assemble`.
class Fuser {
public:
  explicit Fuser(AssembleOp op) : op(op), b(op.getLoc(), op) {}

  void run() {
    Pieces pending(llvm::reverse(getPieces(b, op)));
    Pieces pieces;
    while (!pending.empty()) {
      Piece piece = pending.pop_back_val();
      if (writeInPlace(piece, pending))
        continue;
      for (size_t source = piece.sources.size(); source-- > 0;)
        inlineProducer(piece, source);
      pieces.push_back(std::move(piece));
    }
    if (fused.empty())
      return;
    Value result =
        createAssemble(b, op.getDest(), pieces,
                       op.getOverwrites() ? Coverage::Whole : Coverage::Partial)
            .getResult();
    for (ArrayRef<Piece> update : llvm::reverse(updates))
      result = createAssemble(b, result, update, Coverage::Partial).getResult();
    op.getResult().replaceAllUsesWith(result);
    op.erase();
    for (Operation *producer : fused)
      if (llvm::none_of(producer->getUses(), isDataUse)) {
        producer->getResult(0).replaceAllUsesWith(
            cast<AssembleOp>(producer).getDest());
        producer->erase();
      }
  }

private:
  /// If `piece` only moves the whole result of another assemble, queues that
  /// op's pieces with `piece` as their destination.
  bool writeInPlace(const Piece &piece, SmallVectorImpl<Piece> &pending) {
    if (!piece.isMove())
      return false;
    const Source &source = piece.sources.front();
    auto producer = source.buffer.getDefiningOp<AssembleOp>();
    if (!producer || !hasOneDataUse(source.buffer) ||
        producer.getPieces().size() > kMaxSplicedPieces ||
        !isIdentity(source.window) || !canDelayReads(producer, op) ||
        !hasShape(source.buffer, piece.sizes, b))
      return false;
    Pieces inner = getPieces(b, producer);
    for (Piece &part : inner)
      part.dest = compose(piece.dest, part.dest, part.sizes.size());
    fused.insert(producer);
    if (producer.getOverwrites()) {
      llvm::append_range(pending, llvm::reverse(inner));
      return true;
    }
    updates.push_back(std::move(inner));
    pending.push_back(piece);
    pending.back().sources.front().buffer = producer.getDest();
    return true;
  }

  /// Computes a source's elements in the body of `piece`, where that is cheap.
  void inlineProducer(Piece &piece, size_t position) {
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

  AssembleOp op;
  ImplicitLocOpBuilder b;
  llvm::SetVector<Operation *> fused;
  /// Partial updates that follow the op, last one first.
  SmallVector<Pieces, 0> updates;
  std::deque<Region> bodies;
};

struct Fuse : impl::FusePassBase<Fuse> {
  void runOnOperation() override {
    // Producers come first, so each op reads ops that are already fused.
    SmallVector<AssembleOp> ops;
    getOperation().walk([&](AssembleOp op) {
      if (op.getResult())
        ops.push_back(op);
    });
    for (AssembleOp op : ops)
      Fuser(op).run();
  }
};
} // namespace
} // namespace mlir::txplan
