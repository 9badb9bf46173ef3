//===- Planner.h - From public ops to txplan ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_TXTOTXPLAN_PLANNER_H
#define TENSORX_LIB_CONVERSION_TXTOTXPLAN_PLANNER_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tensorx/Dialect/Tx/IR/ShapeRules.h"
#include "tensorx/Dialect/TxPlan/IR/Piece.h"

namespace mlir::tx {

/// Plans one op. Each method returns the values that replace its results.
class Planner : public DynamicShapeContext {
public:
  using Results = SmallVector<Value, 1>;

  explicit Planner(ImplicitLocOpBuilder &b)
      : DynamicShapeContext(b, Guards::Skip), b(b) {}

  Shape getShape(Value tensor) override {
    return txplan::getExtents(b, tensor);
  }

  Results plan(ConcatOp op);
  Results plan(SplitOp op);
  Results plan(SetValueOp op);
  Results plan(PutAlongAxisOp op);
  Results plan(MatrixRankOp op);

  Results plan(linalg::LinalgOp op);
  Results plan(tensor::ExtractSliceOp op);
  Results plan(tensor::SplatOp op);
  Results plan(arith::ConstantOp op);
  Results planElementwise(Operation *op);

private:
  /// The shapes of an op that cannot succeed are arbitrary: it is never
  /// reached.
  SmallVector<Shape, 1> getResultShapes(Operation *op);
  Value createEmpty(Type type, const Shape &shape);
  /// A new tensor of `type`, all written by `pieces`.
  Value assembleNew(Type type, const Shape &shape,
                    ArrayRef<txplan::Piece> pieces);
  /// A new tensor whose elements `emit` computes from those of `sources`.
  Value compute(Type type, const Shape &shape, ArrayRef<txplan::Source> sources,
                function_ref<Value(ValueRange)> emit);
  /// Reads `tensor` as if it were broadcast to `numLoops` dimensions.
  txplan::Source broadcast(Value tensor, unsigned numLoops);

  ImplicitLocOpBuilder &b;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_TXTOTXPLAN_PLANNER_H
