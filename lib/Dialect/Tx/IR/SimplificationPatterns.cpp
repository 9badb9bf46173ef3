//===- SimplificationPatterns.cpp - Merges and cancels ops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RewriteUtils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tensorx/Dialect/Tx/IR/Patterns.h"

using namespace mlir;
using namespace mlir::tx;

/// A concat of one input, or a split into one part, is its operand.
template <typename OpT>
static LogicalResult foldSinglePart(OpT op, PatternRewriter &rewriter) {
  size_t numParts =
      isa<ConcatOp>(*op) ? op->getNumOperands() : op->getNumResults();
  if (numParts != 1 || failed(getKnownShapes(op)))
    return failure();
  replaceGuarded(rewriter, op, op->getOperand(0));
  return success();
}

/// The concat that `op` can be spliced into, if any.
static ConcatOp getEnclosingConcat(ConcatOp op) {
  if (!op->hasOneUse())
    return {};
  auto user = dyn_cast<ConcatOp>(*op->user_begin());
  if (!user || user->getBlock() != op->getBlock() ||
      getPositiveAxis(user) != getPositiveAxis(op))
    return {};
  return user;
}

/// Flattens a whole tree from its root, which keeps long chains linear.
static LogicalResult flattenConcats(ConcatOp op, PatternRewriter &rewriter) {
  if (getEnclosingConcat(op))
    return failure();
  SmallVector<Value> leaves;
  SmallVector<ConcatOp> merged;
  SmallVector<Value> pending(llvm::reverse(op.getInputs()));
  while (!pending.empty()) {
    Value input = pending.pop_back_val();
    auto inner = input.getDefiningOp<ConcatOp>();
    if (!inner || !getEnclosingConcat(inner) ||
        leaves.size() + pending.size() + inner->getNumOperands() > kMaxParts) {
      leaves.push_back(input);
      continue;
    }
    merged.push_back(inner);
    llvm::append_range(pending, llvm::reverse(inner.getInputs()));
  }
  if (merged.empty())
    return failure();

  StaticShapeContext context;
  ResultShapes flat = inferShapes(ConcatOp::Adaptor(leaves, op), context);
  if (failed(flat) || context.getViolation() ||
      !tensor::CastOp::areCastCompatible(
          getTensorType(flat->front(), getElementTypeOrSelf(op.getType())),
          op.getType()))
    return failure();
  // The flat concat repeats every check but those of the inner result types.
  auto claimsExtents = [](ConcatOp inner) {
    StaticShapeContext types(StaticShapeContext::Knowledge::Types);
    ResultShapes shapes = inferShapes(inner, types);
    return failed(shapes) ||
           !tensor::preservesStaticInformation(
               inner.getType(),
               getTensorType(shapes->front(),
                             inner.getType().getElementType()));
  };
  if (llvm::any_of(merged, claimsExtents))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getInputsMutable().assign(leaves); });
  for (ConcatOp inner : merged)
    rewriter.eraseOp(inner);
  return success();
}

static LogicalResult foldConcatOfSplit(ConcatOp op, PatternRewriter &rewriter) {
  auto split = op.getInputs().front().getDefiningOp<SplitOp>();
  if (!split || getPositiveAxis(split) != getPositiveAxis(op) ||
      !llvm::equal(split.getParts(), op.getInputs()) ||
      failed(getKnownShapes(split)) || failed(getKnownShapes(op)))
    return failure();
  ImplicitLocOpBuilder b(split.getLoc(), rewriter);
  emitGuards(b, split);
  StaticShapeContext context;
  b.setLoc(op.getLoc());
  // The parts agree by construction; only a declared extent can still clash.
  if (!tensor::preservesStaticInformation(op.getType(),
                                          split.getInput().getType()))
    emitGuards(b, op);
  replaceWithCasts(rewriter, op, split.getInput());
  return success();
}

/// Whether `size` is the extent of `tensor` in dimension `dim`.
static bool isExtentOf(OpFoldResult size, Value tensor, int64_t dim) {
  StaticShapeContext context;
  if (context.getIndex(size).isSameAs(context.getShape(tensor)[dim]))
    return true;
  auto value = dyn_cast<Value>(size);
  auto dimOp = value ? value.getDefiningOp<tensor::DimOp>() : nullptr;
  return dimOp && dimOp.getSource() == tensor &&
         dimOp.getConstantIndex() == dim;
}

static LogicalResult foldSplitOfConcat(SplitOp op, PatternRewriter &rewriter) {
  auto concat = op.getInput().getDefiningOp<ConcatOp>();
  int64_t axis = getPositiveAxis(op);
  if (!concat || getPositiveAxis(concat) != axis ||
      !llvm::equal(getMixedValues(op.getStaticSizes(), op.getSizes(), rewriter),
                   concat.getInputs(),
                   [&](OpFoldResult size, Value input) {
                     return isExtentOf(size, input, axis);
                   }) ||
      failed(getKnownShapes(concat)) || failed(getKnownShapes(op)))
    return failure();
  ImplicitLocOpBuilder b(concat.getLoc(), rewriter);
  emitGuards(b, concat);
  b.setLoc(op.getLoc());
  for (auto [input, type] :
       llvm::zip(concat.getInputs(), op.getResultTypes())) {
    if (tensor::preservesStaticInformation(type, input.getType()))
      continue;
    emitGuards(b, op);
    break;
  }
  replaceWithCasts(rewriter, op, concat.getInputs());
  return success();
}

void tx::populateSimplificationPatterns(RewritePatternSet &patterns) {
  patterns.add(foldSinglePart<ConcatOp>);
  patterns.add(foldSinglePart<SplitOp>);
  patterns.add(flattenConcats);
  patterns.add(foldConcatOfSplit);
  patterns.add(foldSplitOfConcat);
  populateIndexingPatterns(patterns);
}
