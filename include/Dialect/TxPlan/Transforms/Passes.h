//===- Passes.h - Passes on the txplan dialect ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TXPLAN_TRANSFORMS_PASSES_H
#define TENSORX_DIALECT_TXPLAN_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::txplan {

/// Attaches the models that One-Shot Bufferize needs for txplan ops.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h.inc"

} // namespace mlir::txplan

#endif // TENSORX_DIALECT_TXPLAN_TRANSFORMS_PASSES_H
