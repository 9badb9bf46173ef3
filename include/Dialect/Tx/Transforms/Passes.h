//===- Passes.h - Passes on the tx dialect --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TX_TRANSFORMS_PASSES_H
#define TENSORX_DIALECT_TX_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tx {

/// The unit attribute on a function whose constraints are checked elsewhere.
inline constexpr StringLiteral kGuardedAttrName = "txplan.guarded";

/// Reports the first thing in `module` that the pipelines cannot compile.
LogicalResult verifyCompilable(ModuleOp module);

/// Keeps the numbers that `tensor.extract` reads in tensors, so that the host
/// never needs them. Afterwards, an index that depends on one is a tensor of
/// rank 0, and such an offset is directly extracted from one. Reports any other
/// use.
LogicalResult deferExtracts(func::FuncOp function);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorx/Dialect/Tx/Transforms/Passes.h.inc"

} // namespace mlir::tx

#endif // TENSORX_DIALECT_TX_TRANSFORMS_PASSES_H
