//===- UpdateChains.h - Long chains as one op -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_UPDATECHAINS_H
#define TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_UPDATECHAINS_H

// One-Shot Bufferize takes cubic time in the length of a chain of updates, and
// little on one op with many operands. So chains pass through it merged.

#include "mlir/IR/Operation.h"

namespace mlir::txplan {

void mergeUpdateChains(Operation *root);
void splitUpdateChains(Operation *root);

} // namespace mlir::txplan

#endif // TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_UPDATECHAINS_H
