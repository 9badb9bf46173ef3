//===- RewriteUtils.h - Helpers of the canonicalization patterns ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TX_IR_REWRITEUTILS_H
#define TENSORX_LIB_DIALECT_TX_IR_REWRITEUTILS_H

#include "mlir/IR/PatternMatch.h"
#include "tensorx/Dialect/Tx/IR/ShapeRules.h"

namespace mlir::tx {

/// The result shapes of `op` as far as they are known. Fails if `op` is certain
/// to break a constraint: such an op is left alone, to fail when it runs. So is
/// one whose guards would depend on the elements of a tensor.
ResultShapes getKnownShapes(Operation *op);

/// Emits the undecided constraints of `op` at the insertion point of `b`, so
/// that `op` can be removed. Returns its result shapes.
SmallVector<Shape, 1> emitGuards(ImplicitLocOpBuilder &b, Operation *op);

/// An op that selects nothing checks only entries that it does not read.
enum class Checked : uint8_t { All, Unread };

/// Emits the checks of the index tensors of `op`, if it has any.
void emitIndexGuards(ImplicitLocOpBuilder &b, Operation *op, Checked checked);

/// A `tensor.empty` that is as static as `shape`.
Value createEmpty(ImplicitLocOpBuilder &b, ArrayRef<Index> shape,
                  Type elementType);

/// Replaces `op`, casting each value whose type differs from its result's.
void replaceWithCasts(PatternRewriter &rewriter, Operation *op,
                      ValueRange values);

/// Replaces `op` by its guards and `values`.
void replaceGuarded(PatternRewriter &rewriter, Operation *op,
                    ValueRange values);

/// The simplifications of reads and writes by subscripts and index tensors.
void populateIndexingPatterns(RewritePatternSet &patterns);

template <typename OpT>
int64_t getPositiveAxis(OpT op) {
  auto type = cast<RankedTensorType>(op->getOperand(0).getType());
  return normalizeAxis(op.getAxis(), std::max<int64_t>(type.getRank(), 1));
}

} // namespace mlir::tx

#endif // TENSORX_LIB_DIALECT_TX_IR_REWRITEUTILS_H
