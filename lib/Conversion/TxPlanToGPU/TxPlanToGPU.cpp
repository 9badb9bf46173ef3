//===- TxPlanToGPU.cpp - The GPU schedules --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/GPU/Schedules.h"
#include "Codegen/Host/Selector.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CONVERTTXPLANTOGPUPASS
#include "tensorx/Conversion/Passes.h.inc"

LogicalResult verifyChip(StringRef name, Location loc) {
  return success(findChip(name, loc));
}

namespace {
struct ConvertTxPlanToGPU
    : impl::ConvertTxPlanToGPUPassBase<ConvertTxPlanToGPU> {
  using Base::Base;

  void runOnOperation() override {
    const Chip *known = findChip(chip, getOperation().getLoc());
    if (!known)
      return signalPassFailure();
    Launcher launcher(getOperation(), *known);
    if (failed(selectSchedules(launcher, txplan::Memory::Device,
                               onGPU::getSchedules())))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tx
