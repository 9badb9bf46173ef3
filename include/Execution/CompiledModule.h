//===- CompiledModule.h - Compiles a module, and calls it -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_EXECUTION_COMPILEDMODULE_H
#define TENSORX_EXECUTION_COMPILEDMODULE_H

#include "mlir/IR/BuiltinOps.h"
#include "tensorx/Pipelines/Pipelines.h"
#include "tensorx/Runtime.h"
#include "tensorx/Support/Array.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::tx {

/// Machine code for the public functions of a module, in this process.
class CompiledModule {
public:
  /// Lowers a copy of `module`. Gives null after emitting a diagnostic.
  static std::unique_ptr<CompiledModule>
  compile(ModuleOp module, const LoweringOptions &options);
  ~CompiledModule();

  /// Null if there is no such function.
  const TxFunction *getFunction(StringRef name) const;

private:
  CompiledModule();

  std::unique_ptr<llvm::orc::LLJIT> jit;
  const TxModule *descriptor = nullptr;
};

/// Calls `function`, of type `type`, on host arrays: it allocates the results,
/// copies to and from the device, and waits. In-place arguments are
/// overwritten.
llvm::Expected<SmallVector<Array>> callWithArrays(TxContext *context,
                                                  const TxFunction &function,
                                                  FunctionType type,
                                                  ArrayRef<Array> arguments);

} // namespace mlir::tx

#endif // TENSORX_EXECUTION_COMPILEDMODULE_H
