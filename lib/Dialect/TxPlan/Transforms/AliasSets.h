//===- AliasSets.h - Keeps sets of aliases small --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_ALIASSETS_H
#define TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_ALIASSETS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::txplan {

/// One-Shot Bufferize takes cubic time in the uses of a set of aliases. This
/// cuts large sets with `txplan.detach`, and leaves small ones alone.
///
/// A cut hides where a value lives, so nothing else may write there. That
/// holds as each `tensor.empty` has been placed for one use, and a tensor is
/// overwritten only if nothing else updates it.
void cutAliasSets(func::FuncOp function);

/// Upstream lets a loop write what it carries, but does not copy a constant
/// that is yielded, nor a buffer that is yielded twice. This has each yield
/// take over its tensor, which the analysis then copies where it must.
void takeOverYields(func::FuncOp function);

} // namespace mlir::txplan

#endif // TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_ALIASSETS_H
