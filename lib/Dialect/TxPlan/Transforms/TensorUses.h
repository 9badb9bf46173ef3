//===- TensorUses.h - Questions about a tensor's uses ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_TENSORUSES_H
#define TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_TENSORUSES_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::txplan {

/// Whether `op` gives another view of all the elements of its first operand.
inline bool isReshape(Operation *op) {
  return isa_and_nonnull<tensor::CastOp, tensor::ExpandShapeOp,
                         tensor::CollapseShapeOp>(op);
}

inline bool isDataUse(OpOperand &use) {
  return !isa<tensor::DimOp>(use.getOwner());
}

inline bool hasOneDataUse(Value tensor) {
  return llvm::hasSingleElement(
      llvm::make_filter_range(tensor.getUses(), isDataUse));
}

} // namespace mlir::txplan

#endif // TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_TENSORUSES_H
