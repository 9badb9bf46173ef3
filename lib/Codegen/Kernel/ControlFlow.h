//===- ControlFlow.h - Branches and loops on folding numbers --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_KERNEL_CONTROLFLOW_H
#define TENSORX_LIB_CODEGEN_KERNEL_CONTROLFLOW_H

// These emit only what is not decided at compile time.

#include "tensorx/Dialect/Tx/IR/Index.h"

namespace mlir::tx {

using Values = SmallVector<Value>;

void emitIf(ImplicitLocOpBuilder &b, const Condition &condition,
            function_ref<void()> emitThen, function_ref<void()> emitElse = {});
/// Gives the values of the side that runs.
Values emitChoice(ImplicitLocOpBuilder &b, const Condition &condition,
                  function_ref<Values()> emitThen,
                  function_ref<Values()> emitElse);

void emitFor(ImplicitLocOpBuilder &b, const Index &begin, const Index &end,
             const Index &step, function_ref<void(Index)> emitBody);
/// A loop that carries values from `initial` through each trip.
Values emitFold(ImplicitLocOpBuilder &b, const Index &begin, const Index &end,
                const Index &step, ValueRange initial,
                function_ref<Values(Index, ValueRange)> emitBody);
/// The same, for as long as `emitTest` holds of the values.
Values emitWhile(ImplicitLocOpBuilder &b, ValueRange initial,
                 function_ref<Condition(ValueRange)> emitTest,
                 function_ref<Values(ValueRange)> emitBody);

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_KERNEL_CONTROLFLOW_H
