//===- ResolveStores.h - Results that need a copy -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_RESOLVESTORES_H
#define TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_RESOLVESTORES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::txplan {

/// Replaces each `txplan.store` on memrefs: by nothing where the value is
/// already in place, and else by a copy.
void resolveStores(func::FuncOp function);

} // namespace mlir::txplan

#endif // TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_RESOLVESTORES_H
