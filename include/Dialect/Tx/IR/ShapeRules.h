//===- ShapeRules.h - Constraints and result shapes of ops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TX_IR_SHAPERULES_H
#define TENSORX_DIALECT_TX_IR_SHAPERULES_H

// Each op's rules are written once, against a ShapeContext. Verifiers, type
// inference, shape reification, rewrites, run-time guards and lowering all
// evaluate the same rules.

#include "tensorx/Dialect/Tx/IR/Selection.h"
#include "tensorx/Dialect/Tx/IR/ShapeContext.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"

namespace mlir::tx {

/// The shape of each result of an op.
using ResultShapes = FailureOr<SmallVector<Shape, 1>>;

ResultShapes inferShapes(ConcatOp::Adaptor op, ShapeContext &context);
ResultShapes inferShapes(SplitOp::Adaptor op, ShapeContext &context);
ResultShapes inferShapes(GetValueOp::Adaptor op, ShapeContext &context);
ResultShapes inferShapes(SetValueOp::Adaptor op, ShapeContext &context);
ResultShapes inferShapes(TakeAlongAxisOp::Adaptor op, ShapeContext &context);
ResultShapes inferShapes(PutAlongAxisOp::Adaptor op, ShapeContext &context);
ResultShapes inferShapes(MatrixRankOp::Adaptor op, ShapeContext &context);

/// The rules of the upstream tensor ops that may stand beside `tx`. Fails for
/// any other op.
ResultShapes inferUpstreamShapes(Operation *op, ShapeContext &context);

/// Evaluates the rules of `op`, and holds its results to their declared types.
ResultShapes applyShapeRules(Operation *op, ShapeContext &context);

/// Requires that a tensor of `shape` stays within the limits on rank and size.
void requireWithinLimits(ArrayRef<Index> shape, Type elementType,
                         ShapeContext &context);

/// Whether `op` may report an error at run time.
bool canFail(Operation *op);

inline int64_t normalizeAxis(int64_t axis, int64_t rank) {
  return axis < 0 ? axis + rank : axis;
}

/// The same, and rejects an axis that is out of range.
FailureOr<int64_t> resolveAxis(int64_t axis, int64_t rank,
                               ShapeContext &context);

/// The extent that two broadcast to, if they do.
Index broadcastExtent(const Index &lhs, const Index &rhs);

/// Requires that `reduce` takes elements of `type`.
LogicalResult verifyReduction(Reduction reduce, Type type,
                              ShapeContext &context);

/// The positions that a `tx.put_along_axis` iterates over: the shape of its
/// indices after broadcasting, of rank 1 or more.
FailureOr<Shape> resolveUpdateShape(PutAlongAxisOp::Adaptor op,
                                    ShapeContext &context);

/// Whether the rank of `values` fits. If not, the indices must be empty.
bool hasUsableValues(PutAlongAxisOp::Adaptor op);

/// The trip counts of a `linalg` op.
FailureOr<Shape> resolveLoopShape(Operation *linalgOp, ShapeContext &context);

} // namespace mlir::tx

#endif // TENSORX_DIALECT_TX_IR_SHAPERULES_H
