//===- main.cpp - A compiler outside of TensorX ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// `my-compiler FILE` runs @main, which takes no arguments, on the CPU.
// `my-compiler FILE CHIP` prints the module, lowered for that GPU.

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "tensorx/Execution/CompiledModule.h"
#include "tensorx/Execution/Literal.h"
#include "tensorx/InitAll.h"
#include "tensorx/Pipelines/Pipelines.h"

using namespace mlir;

static LogicalResult lowerForGpu(ModuleOp module, StringRef chip) {
  tx::LoweringOptions options;
  options.target = tx::Target::Cuda;
  options.chip = chip;
  PassManager pm(module.getContext());
  tx::buildLoweringPipeline(pm, options);
  if (failed(pm.run(module)))
    return failure();
  module.print(llvm::outs());
  return success();
}

static LogicalResult runOnCpu(ModuleOp module) {
  auto entry = module.lookupSymbol<func::FuncOp>("main");
  if (!entry || !entry.isPublic() || entry.getNumArguments() != 0)
    return emitError(module.getLoc(), "expected a public @main()");
  auto compiled = tx::CompiledModule::compile(module, tx::LoweringOptions());
  if (!compiled)
    return failure();

  TxContextOptions options = {};
  options.abiVersion = TX_ABI_VERSION;
  TxContext *context = nullptr;
  if (txContextCreate(&options, &context) != TxSuccess)
    return emitError(module.getLoc(), "cannot create a context");
  auto results = tx::callWithArrays(context, *compiled->getFunction("main"),
                                    entry.getFunctionType(), {});
  txContextDestroy(context);
  if (!results)
    return emitError(entry.getLoc(), toString(results.takeError()));
  for (const tx::Array &result : *results) {
    tx::printLiteral(llvm::outs(), result);
    llvm::outs() << '\n';
  }
  return success();
}

int main(int argc, char **argv) {
  if (argc != 2 && argc != 3) {
    llvm::errs() << "error: expected FILE [CHIP]\n";
    return 1;
  }
  DialectRegistry registry;
  tx::registerDialects(registry);
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(argv[1], &context);
  if (!module)
    return 1;
  return failed(argc == 3 ? lowerForGpu(*module, argv[2]) : runOnCpu(*module));
}
