//===- InlineCalls.cpp - Inlines every call -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "tensorx/Dialect/Tx/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tx {
#define GEN_PASS_DEF_INLINECALLSPASS
#include "tensorx/Dialect/Tx/Transforms/Passes.h.inc"

namespace {
struct InlineCalls : impl::InlineCallsPassBase<InlineCalls> {
  void runOnOperation() override {
    if (failed(verifyCompilable(getOperation())))
      return signalPassFailure();
    // The later stages take no call, whatever it asks for.
    getOperation().walk([](Operation *op) {
      TypeSwitch<Operation *>(op).Case<func::FuncOp, func::CallOp>(
          [](auto known) { known.setNoInline(false); });
    });

    // Functions that nothing calls have not been verified, so they go first.
    OpPassManager pm(ModuleOp::getOperationName());
    pm.addPass(createSymbolDCEPass());
    pm.addPass(createInlinerPass({}, [](OpPassManager &) {}));
    pm.addPass(createSymbolDCEPass());
    if (failed(runPipeline(pm, getOperation())))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tx
