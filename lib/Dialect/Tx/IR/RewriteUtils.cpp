//===- RewriteUtils.cpp - Helpers of the canonicalization patterns --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RewriteUtils.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tx;

ResultShapes tx::getKnownShapes(Operation *op) {
  StaticShapeContext context;
  ResultShapes shapes = applyShapeRules(op, context);
  auto isRead = [](Value operand) {
    return operand.getType().isIndex() && isReadFromTensor(operand);
  };
  if (failed(shapes) || context.countsMask() ||
      llvm::any_of(op->getOperands(), isRead))
    return failure();
  for (auto [shape, result] : llvm::zip(*shapes, op->getResults())) {
    Type elementType = getElementTypeOrSelf(result);
    requireWithinLimits(shape, elementType, context);
    // Upstream folds a cast into a loop even if the loop changes the shape.
    if (getTensorType(shape, elementType) != result.getType() &&
        llvm::any_of(result.getUsers(), llvm::IsaPred<LoopLikeOpInterface>))
      return failure();
  }
  if (context.getViolation())
    return failure();
  return shapes;
}

SmallVector<Shape, 1> tx::emitGuards(ImplicitLocOpBuilder &b, Operation *op) {
  DynamicShapeContext context(b, DynamicShapeContext::Guards::Emit);
  return applyShapeRules(op, context).value_or(SmallVector<Shape, 1>());
}

void tx::emitIndexGuards(ImplicitLocOpBuilder &b, Operation *op,
                         Checked checked) {
  TypeSwitch<Operation *>(op)
      .Case<GetValueOp, SetValueOp, TakeAlongAxisOp, PutAlongAxisOp>(
          [&](auto known) {
            if (!canFail(op))
              return;
            DynamicShapeContext context(b, DynamicShapeContext::Guards::Skip);
            Selection selection = *resolveSelection(known, context);
            for (const Selection::Lookup &lookup : selection.lookups)
              emitIndexGuard(b, op, lookup,
                             checked == Checked::All ? lookup.isChecked
                                                     : lookup.isCheckedUnread);
          });
}

Value tx::createEmpty(ImplicitLocOpBuilder &b, ArrayRef<Index> shape,
                      Type elementType) {
  RankedTensorType type = getTensorType(shape, elementType);
  return tensor::EmptyOp::create(b, type, getDynamicExtents(b, type, shape));
}

void tx::replaceWithCasts(PatternRewriter &rewriter, Operation *op,
                          ValueRange values) {
  SmallVector<Value> replacements;
  for (auto [value, type] : llvm::zip_equal(values, op->getResultTypes())) {
    Value replacement = value;
    // Clashing extents are behind a failing guard, but must still verify.
    if (!tensor::CastOp::areCastCompatible(value.getType(), type)) {
      auto tensor = cast<RankedTensorType>(type);
      SmallVector<int64_t> dynamic(tensor.getRank(), ShapedType::kDynamic);
      replacement = tensor::CastOp::create(rewriter, op->getLoc(),
                                           tensor.clone(dynamic), value);
    }
    if (replacement.getType() != type)
      replacement =
          tensor::CastOp::create(rewriter, op->getLoc(), type, replacement);
    replacements.push_back(replacement);
  }
  rewriter.replaceOp(op, replacements);
}

void tx::replaceGuarded(PatternRewriter &rewriter, Operation *op,
                        ValueRange values) {
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  emitGuards(b, op);
  replaceWithCasts(rewriter, op, values);
}
