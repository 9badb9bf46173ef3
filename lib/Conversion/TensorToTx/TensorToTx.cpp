//===- TensorToTx.cpp - From tensor ops to tx -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TensorToTx/Raising.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CONVERTTENSORTOTXPASS
#include "tensorx/Conversion/Passes.h.inc"

bool isTxTensor(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  if (tensor.getEncoding() || !isSupportedElementType(tensor.getElementType()))
    return false;
  StaticShapeContext context;
  requireWithinLimits(getStaticShape(type), tensor.getElementType(), context);
  return !context.getViolation();
}

static LogicalResult raiseConcat(tensor::ConcatOp op,
                                 PatternRewriter &rewriter) {
  if (!isTxTensor(op.getType()) ||
      !llvm::all_of(op->getOperandTypes(), isTxTensor))
    return rewriter.notifyMatchFailure(op, "tx does not take these types");
  if (op->getNumOperands() > kMaxParts)
    return rewriter.notifyMatchFailure(op, "too many inputs");
  rewriter.replaceOpWithNewOp<ConcatOp>(op, op.getType(), op.getInputs(),
                                        op.getDim());
  return success();
}

void populateTensorToTxPatterns(RewritePatternSet &patterns) {
  patterns.add(raiseConcat);
  patterns.add(raiseInsertSlice);
  patterns.add(raiseScatter);
}

namespace {
struct ConvertTensorToTx : impl::ConvertTensorToTxPassBase<ConvertTensorToTx> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateTensorToTxPatterns(patterns);
    // The greedy driver would also fold, which can erase a shape error.
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
} // namespace mlir::tx
