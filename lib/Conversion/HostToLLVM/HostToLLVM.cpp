//===- HostToLLVM.cpp - The last stage of host code -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/LLVMLowering.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CONVERTHOSTTOLLVMPASS
#include "tensorx/Conversion/Passes.h.inc"

/// LLVM's optimizer and register allocator take more than linear time, and an
/// entry point this long is only bookkeeping, of many operands or schedules.
static constexpr int64_t kMaxOptimizedOps = 1000;

static void finishFunction(LLVM::LLVMFuncOp function) {
  if (function.isExternal())
    return;
  function.setLinkage(LLVM::Linkage::Internal);
  int64_t numOps = 0;
  function.walk([&](Operation *) { ++numOps; });
  bool isEntry =
      !isa<LLVM::LLVMVoidType>(function.getFunctionType().getReturnType());
  if (isEntry && numOps > kMaxOptimizedOps) {
    function.setOptimizeNone(true);
    function.setNoInline(true);
  }
}

namespace {
struct ConvertHostToLLVM : impl::ConvertHostToLLVMPassBase<ConvertHostToLLVM> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    LLVMTypeConverter converter(&getContext());
    configureTypeConverter(converter);
    RewritePatternSet patterns(&getContext());
    populateScalarPatterns(converter, patterns);
    populateMathToLibmConversionPatterns(patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
    if (failed(lowerControlFlow(module)) ||
        failed(lowerExactMath(module, converter)) ||
        failed(convert(module, LLVMConversionTarget(getContext()),
                       std::move(patterns))))
      return signalPassFailure();

    reconcileCasts(module);
    WalkResult result = module.walk([&](Operation *op) -> WalkResult {
      if (op != module && !isa_and_nonnull<LLVM::LLVMDialect>(op->getDialect()))
        return op->emitOpError("cannot be lowered to the LLVM dialect");
      return success();
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    llvm::for_each(module.getOps<LLVM::LLVMFuncOp>(), finishFunction);
  }
};
} // namespace
} // namespace mlir::tx
