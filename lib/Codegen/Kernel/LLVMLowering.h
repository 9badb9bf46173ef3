//===- LLVMLowering.h - What host and kernel lowering share ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_KERNEL_LLVMLOWERING_H
#define TENSORX_LIB_CODEGEN_KERNEL_LLVMLOWERING_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::tx {

/// Makes `bf16` travel as `i16`, and maps txplan's memories to plain pointers.
void configureTypeConverter(LLVMTypeConverter &converter);

/// Lowers `scf` to branches, except inside nested modules.
LogicalResult lowerControlFlow(Operation *root);

/// Lowers the math that LLVM computes exactly on every target, which therefore
/// needs no math library.
LogicalResult lowerExactMath(Operation *root,
                             const LLVMTypeConverter &converter);

/// Adds the patterns for `arith`, `cf`, `complex`, `func` and `ub`.
void populateScalarPatterns(LLVMTypeConverter &converter,
                            RewritePatternSet &patterns);

/// Converts without the bookkeeping for rollback, which long functions feel.
LogicalResult convert(Operation *root, const ConversionTarget &target,
                      RewritePatternSet patterns);

/// Removes the casts that one conversion has left for the next.
void reconcileCasts(Operation *root);

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_KERNEL_LLVMLOWERING_H
