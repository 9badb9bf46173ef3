//===- Chip.h - The GPUs that kernels can be made for ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_GPU_CHIP_H
#define TENSORX_LIB_CODEGEN_GPU_CHIP_H

#include "mlir/IR/Location.h"

namespace mlir::tx {

struct Chip {
  StringLiteral name;
  int capability;
  /// The oldest PTX that has the chip, and parameters of 32 KiB.
  StringLiteral ptxFeature;
};

/// Reports a name that it does not know, and gives null.
const Chip *findChip(StringRef name, Location loc);

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_GPU_CHIP_H
