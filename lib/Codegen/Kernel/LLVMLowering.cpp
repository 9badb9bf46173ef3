//===- LLVMLowering.cpp - What host and kernel lowering share -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/LLVMLowering.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tensorx/Dialect/TxPlan/IR/TxPlanOps.h"

using namespace mlir;

void tx::configureTypeConverter(LLVMTypeConverter &converter) {
  converter.addConversion([](BFloat16Type type) -> Type {
    return IntegerType::get(type.getContext(), 16);
  });
  converter.addTypeAttributeConversion(
      [](BaseMemRefType type, txplan::MemoryAttr) {
        return Builder(type.getContext()).getI64IntegerAttr(0);
      });
}

LogicalResult tx::convert(Operation *root, const ConversionTarget &target,
                          RewritePatternSet patterns) {
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(root, target, std::move(patterns), config);
}

void tx::reconcileCasts(Operation *root) {
  SmallVector<UnrealizedConversionCastOp> casts;
  root->walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
  reconcileUnrealizedCasts(casts);
}

LogicalResult tx::lowerControlFlow(Operation *root) {
  ConversionTarget target(*root->getContext());
  target.addIllegalDialect<scf::SCFDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  RewritePatternSet patterns(root->getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  return convert(root, target, std::move(patterns));
}

LogicalResult tx::lowerExactMath(Operation *root,
                                 const LLVMTypeConverter &converter) {
  using namespace math;
  ConversionTarget target(*root->getContext());
  target.addIllegalOp<AbsFOp, AbsIOp, CeilOp, FloorOp, TruncOp, RoundOp,
                      RoundEvenOp, SqrtOp, RsqrtOp, CopySignOp, FmaOp,
                      CountLeadingZerosOp, CountTrailingZerosOp, CtPopOp,
                      arith::MinNumFOp, arith::MaxNumFOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  RewritePatternSet patterns(root->getContext());
  populateMathToLLVMConversionPatterns(converter, patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  return convert(root, target, std::move(patterns));
}

void tx::populateScalarPatterns(LLVMTypeConverter &converter,
                                RewritePatternSet &patterns) {
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateComplexToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
}
