//===- TensorUses.h - Questions about a tensor's uses ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_TENSORUSES_H
#define TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_TENSORUSES_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tensorx/Dialect/TxPlan/IR/Piece.h"

namespace mlir::txplan {

/// Whether `op` gives another view of all the elements of its first operand.
inline bool isReshape(Operation *op) {
  return isa_and_nonnull<tensor::CastOp, tensor::ExpandShapeOp,
                         tensor::CollapseShapeOp>(op);
}

inline Value skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

inline bool isDataUse(OpOperand &use) {
  return !isa<tensor::DimOp>(use.getOwner());
}

inline bool hasOneDataUse(Value tensor) {
  return llvm::hasSingleElement(
      llvm::make_filter_range(tensor.getUses(), isDataUse));
}

/// Whether `tensor` is certain to have the extents `sizes`.
inline bool hasShape(Value tensor, const Shape &sizes,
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

} // namespace mlir::txplan

#endif // TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_TENSORUSES_H
