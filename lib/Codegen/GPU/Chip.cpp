//===- Chip.cpp - The GPUs that kernels can be made for -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/GPU/Chip.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace mlir::tx;

/// The chips of CUDA 13. LLVM would exit on a chip that its PTX version lacks.
static constexpr Chip kChips[] = {
    {"sm_75", 75, "+ptx81"},   {"sm_80", 80, "+ptx81"},
    {"sm_86", 86, "+ptx81"},   {"sm_87", 87, "+ptx81"},
    {"sm_89", 89, "+ptx81"},   {"sm_90", 90, "+ptx81"},
    {"sm_90a", 90, "+ptx81"},  {"sm_100", 100, "+ptx86"},
    {"sm_103", 103, "+ptx88"}, {"sm_110", 110, "+ptx90"},
    {"sm_120", 120, "+ptx87"}, {"sm_121", 121, "+ptx88"}};

const Chip *tx::findChip(StringRef name, Location loc) {
  for (const Chip &chip : kChips)
    if (chip.name == name)
      return &chip;
  InFlightDiagnostic error = emitError(loc, "unknown chip '")
                             << name << "': expected ";
  llvm::interleaveComma(kChips, error,
                        [&](const Chip &chip) { error << chip.name; });
  return nullptr;
}
