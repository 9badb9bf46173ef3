//===- Raising.h - From tensor ops to tx ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_TENSORTOTX_RAISING_H
#define TENSORX_LIB_CONVERSION_TENSORTOTX_RAISING_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tensorx/Dialect/Tx/IR/ShapeRules.h"

namespace mlir::tx {

/// Whether a `tx` op takes a tensor of `type`.
bool isTxTensor(Type type);

LogicalResult raiseInsertSlice(tensor::InsertSliceOp op,
                               PatternRewriter &rewriter);
LogicalResult raiseScatter(tensor::ScatterOp op, PatternRewriter &rewriter);

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_TENSORTOTX_RAISING_H
