//===- Interpreter.h - The naive interpreter ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_REFERENCE_INTERPRETER_H
#define TENSORX_REFERENCE_INTERPRETER_H

// It states what programs mean, one element at a time. It shares no code with
// the shape rules or the lowering, so that it can judge them.

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tensorx/Support/Array.h"

namespace mlir::tx::reference {

/// Runs a function that `verifyCompilable` accepts, on arguments of its types.
llvm::Expected<SmallVector<Array>> interpret(func::FuncOp function,
                                             ArrayRef<Array> arguments);

} // namespace mlir::tx::reference

#endif // TENSORX_REFERENCE_INTERPRETER_H
