//===- TxPlanToGPU.cpp - The GPU schedules --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxPlanToGPU/Schedules.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CONVERTTXPLANTOGPUPASS
#include "tensorx/Conversion/Passes.h.inc"

/// The chips of CUDA 13. LLVM would exit on a chip that its PTX version lacks.
static constexpr Chip kChips[] = {
    {"sm_75", 75, "+ptx81"},   {"sm_80", 80, "+ptx81"},
    {"sm_86", 86, "+ptx81"},   {"sm_87", 87, "+ptx81"},
    {"sm_89", 89, "+ptx81"},   {"sm_90", 90, "+ptx81"},
    {"sm_90a", 90, "+ptx81"},  {"sm_100", 100, "+ptx86"},
    {"sm_103", 103, "+ptx88"}, {"sm_110", 110, "+ptx90"},
    {"sm_120", 120, "+ptx87"}, {"sm_121", 121, "+ptx88"}};

static const Chip *findChip(StringRef name) {
  const Chip *found = llvm::find_if(
      kChips, [&](const Chip &chip) { return chip.name == name; });
  return found == std::end(kChips) ? nullptr : found;
}

LogicalResult verifyChip(StringRef name, Location loc) {
  if (findChip(name))
    return success();
  InFlightDiagnostic error = emitError(loc, "unknown chip '")
                             << name << "': expected ";
  llvm::interleaveComma(kChips, error,
                        [&](const Chip &chip) { error << chip.name; });
  return error;
}

namespace {
struct ConvertTxPlanToGPU
    : impl::ConvertTxPlanToGPUPassBase<ConvertTxPlanToGPU> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyChip(chip, getOperation().getLoc())))
      return signalPassFailure();
    Launcher launcher(getOperation(), *findChip(chip));
    if (failed(forEachStep(
            getOperation(), txplan::Memory::Device,
            [&](const Step &step) { lowerOnDevice(launcher, step); })))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tx
