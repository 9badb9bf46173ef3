//===- ZeroSizePatterns.cpp - Removes work on empty tensors ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RewriteUtils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tensorx/Dialect/Tx/IR/Patterns.h"

using namespace mlir;
using namespace mlir::tx;

static bool isKnownEmpty(const Shape &shape) { return isEmpty(shape).isTrue(); }

/// Replaces an op whose results are all empty by `tensor.empty`.
static LogicalResult foldEmptyResults(Operation *op,
                                      PatternRewriter &rewriter) {
  ResultShapes known = getKnownShapes(op);
  if (failed(known) || !llvm::all_of(*known, isKnownEmpty))
    return failure();
  for (Type type : op->getResultTypes())
    if (cast<RankedTensorType>(type).getEncoding())
      return failure();
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  SmallVector<Value> results;
  for (auto [shape, result] : llvm::zip(emitGuards(b, op), op->getResults()))
    results.push_back(createEmpty(b, shape, getElementTypeOrSelf(result)));
  emitIndexGuards(b, op, Checked::Unread);
  replaceWithCasts(rewriter, op, results);
  return success();
}

template <typename OpT>
static LogicalResult foldEmptyRead(OpT op, PatternRewriter &rewriter) {
  return foldEmptyResults(op, rewriter);
}

static LogicalResult dropEmptyInputs(ConcatOp op, PatternRewriter &rewriter) {
  if (succeeded(foldEmptyResults(op, rewriter)))
    return success();
  StaticShapeContext context;
  int64_t axis = getPositiveAxis(op);
  SmallVector<Value> kept =
      llvm::filter_to_vector(op.getInputs(), [&](Value input) {
        return !context.getShape(input)[axis].is(0);
      });
  if (kept.size() == op.getInputs().size() || failed(getKnownShapes(op)))
    return failure();
  Value result = kept.front();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  emitGuards(b, op);
  if (kept.size() > 1)
    result = ConcatOp::create(b, op.getType(), kept, op.getAxis());
  replaceWithCasts(rewriter, op, result);
  return success();
}

static LogicalResult dropEmptyParts(SplitOp op, PatternRewriter &rewriter) {
  if (succeeded(foldEmptyResults(op, rewriter)))
    return success();
  ResultShapes known = getKnownShapes(op);
  int64_t axis = getPositiveAxis(op);
  auto hasNoSize = [&](const Shape &shape) { return shape[axis].is(0); };
  if (failed(known) || llvm::none_of(*known, hasNoSize))
    return failure();

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Shape, 1> shapes = emitGuards(b, op);
  SmallVector<OpFoldResult> sizes;
  for (const Shape &shape : shapes)
    if (!hasNoSize(shape))
      sizes.push_back(shape[axis].toFoldResult(b));
  // Sizes known only from the result types may clash with the input's type, so
  // the smaller split keeps them as values.
  SmallVector<Value> parts = {op.getInput()};
  if (sizes.size() > 1) {
    for (OpFoldResult &size : sizes)
      size = Index(b, size).materialize(b);
    parts = SplitOp::create(b, op.getInput(), op.getAxis(), sizes).getParts();
  }
  SmallVector<Value> results;
  unsigned next = 0;
  for (const Shape &shape : shapes)
    results.push_back(
        hasNoSize(shape)
            ? createEmpty(b, shape, getElementTypeOrSelf(op.getInput()))
            : parts[next++]);
  replaceWithCasts(rewriter, op, results);
  return success();
}

static LogicalResult foldEmptySelection(SetValueOp op,
                                        PatternRewriter &rewriter) {
  StaticShapeContext context;
  FailureOr<Selection> selection = resolveSelection(op, context);
  if (failed(selection) || failed(getKnownShapes(op)))
    return failure();
  // An empty value broadcasts only to an empty selection.
  if (!isKnownEmpty(selection->shape) &&
      !isKnownEmpty(context.getShape(op.getValue())) &&
      !isKnownEmpty(context.getShape(op.getDest())))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  emitGuards(b, op);
  emitIndexGuards(b, op, Checked::Unread);
  replaceWithCasts(rewriter, op, op.getDest());
  return success();
}

static LogicalResult foldEmptyUpdates(PutAlongAxisOp op,
                                      PatternRewriter &rewriter) {
  StaticShapeContext context;
  if (failed(getKnownShapes(op)))
    return failure();
  // With any operand empty, the guards pass only if there is no update.
  if (llvm::none_of(op->getOperands(), [&](Value operand) {
        return isKnownEmpty(context.getShape(operand));
      }))
    return failure();
  replaceGuarded(rewriter, op, op.getDest());
  return success();
}

static LogicalResult foldRankOfEmpty(MatrixRankOp op,
                                     PatternRewriter &rewriter) {
  if (succeeded(foldEmptyResults(op, rewriter)))
    return success();
  if (!isKnownEmpty(StaticShapeContext().getShape(op.getInput())) ||
      failed(getKnownShapes(op)))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Shape shape = emitGuards(b, op).front();
  RankedTensorType type = getTensorType(shape, b.getI64Type());
  Value zero = arith::ConstantOp::create(b, b.getI64IntegerAttr(0));
  Value zeros = b.createOrFold<tensor::SplatOp>(
      zero, type, getDynamicExtents(b, type, shape));
  replaceWithCasts(rewriter, op, zeros);
  return success();
}

namespace {
struct FoldEmptyUpstreamOp : RewritePattern {
  explicit FoldEmptyUpstreamOp(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (op->getNumResults() == 0 ||
        !isa<RankedTensorType>(op->getResult(0).getType()))
      return failure();
    bool computes =
        OpTrait::hasElementwiseMappableTraits(op) ||
        isa<linalg::LinalgOp, tensor::ExtractSliceOp, tensor::ExpandShapeOp,
            tensor::CollapseShapeOp, tensor::SplatOp>(op);
    if (!computes || !isMemoryEffectFree(op))
      return failure();
    return foldEmptyResults(op, rewriter);
  }
};
} // namespace

void tx::populateOwnZeroSizePatterns(RewritePatternSet &patterns) {
  // Before any other pattern spends effort on an op that is about to go.
  constexpr unsigned kBenefit = 2;
  patterns.add(dropEmptyInputs, kBenefit);
  patterns.add(dropEmptyParts, kBenefit);
  patterns.add(foldEmptySelection, kBenefit);
  patterns.add(foldEmptyRead<GetValueOp>, kBenefit);
  patterns.add(foldEmptyRead<TakeAlongAxisOp>, kBenefit);
  patterns.add(foldEmptyUpdates, kBenefit);
  patterns.add(foldRankOfEmpty, kBenefit);
}

void tx::populateZeroSizePatterns(RewritePatternSet &patterns) {
  populateOwnZeroSizePatterns(patterns);
  patterns.add<FoldEmptyUpstreamOp>(patterns.getContext());
}
