//===- UpdateChains.h - Long chains as one op -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_UPDATECHAINS_H
#define TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_UPDATECHAINS_H

// One-Shot Bufferize takes cubic time in the length of a chain of updates.
// These keep the chains that it sees short.

#include "mlir/IR/Operation.h"

namespace mlir::txplan {

/// Makes each long run of assembles one op, until it is split again.
void mergeUpdateChains(Operation *root);
void splitUpdateChains(Operation *root);

/// Cuts what is left of long chains with `txplan.detach`. In a loop that would
/// hide that a tensor stays in its buffer, so `block` is a function's.
void cutUpdateChains(Block &block);

} // namespace mlir::txplan

#endif // TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_UPDATECHAINS_H
