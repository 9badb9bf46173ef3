//===- InitAll.h - Registers everything that TensorX provides -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_INITALL_H
#define TENSORX_INITALL_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::tx {

/// Adds `tx`, and the dialects and interface models that its pipelines need.
void registerDialects(DialectRegistry &registry);

/// Makes the passes and pipelines available by name.
void registerPasses();

} // namespace mlir::tx

#endif // TENSORX_INITALL_H
