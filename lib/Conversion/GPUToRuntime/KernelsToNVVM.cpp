//===- KernelsToNVVM.cpp - Kernels in LLVM and NVVM -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/LLVMLowering.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CONVERTKERNELSTONVVMPASS
#include "tensorx/Conversion/Passes.h.inc"

namespace {
/// Upstream's pattern would round to the `i16` that `bf16` travels as.
struct RoundToBFloat : ConvertOpToLLVMPattern<arith::TruncFOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(arith::TruncFOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isBF16())
      return failure();
    rewriter.replaceOpWithNewOp<LLVM::BitcastOp>(
        op, rewriter.getI16Type(),
        LLVM::FPTruncOp::create(rewriter, op.getLoc(), op.getType(),
                                adaptor.getIn()));
    return success();
  }
};

struct ConvertKernelsToNVVM
    : impl::ConvertKernelsToNVVMPassBase<ConvertKernelsToNVVM> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    // Upstream's lowering drops `llvm.byval`, which would leave the kernel with
    // a pointer into the host's stack.
    StringRef byValue = LLVM::LLVMDialect::getByValAttrName();
    DenseMap<StringRef, Attribute> tables;
    for (auto kernel : module.getOps<gpu::GPUFuncOp>())
      if (kernel.isKernel() && kernel.getNumArguments() == 1)
        tables[kernel.getName()] = kernel.getArgAttr(0, byValue);

    LLVMTypeConverter converter(&getContext());
    configureGpuToNVVMTypeConverter(converter);
    configureTypeConverter(converter);

    RewritePatternSet patterns(&getContext());
    populateScalarPatterns(converter, patterns);
    populateVectorToLLVMConversionPatterns(converter, patterns);
    patterns.add<RoundToBFloat>(converter, /*benefit=*/10);
    // Before arith's own pattern for `remf`, which the GPU has no exact form
    // of.
    populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/10);
    ConversionTarget target(getContext());
    configureGpuToNVVMConversionLegality(target);
    target.addLegalOp<LLVM::CopySignOp, LLVM::FAbsOp, LLVM::FCeilOp,
                      LLVM::FFloorOp, LLVM::FMAOp, LLVM::RoundEvenOp,
                      LLVM::RoundOp, LLVM::SqrtOp>();
    if (failed(lowerControlFlow(module)) ||
        failed(lowerExactMath(module, converter)) ||
        failed(convert(module, target, std::move(patterns))))
      return signalPassFailure();

    reconcileCasts(module);

    // As a grid constant, a table is read in place, and not copied by each
    // thread.
    for (auto kernel : module.getOps<LLVM::LLVMFuncOp>()) {
      if (Attribute table = tables.lookup(kernel.getName())) {
        kernel.setArgAttr(0, byValue, table);
        kernel.setArgAttr(0, NVVM::NVVMDialect::getGridConstantAttrName(),
                          UnitAttr::get(&getContext()));
      }
    }
  }
};
} // namespace
} // namespace mlir::tx
