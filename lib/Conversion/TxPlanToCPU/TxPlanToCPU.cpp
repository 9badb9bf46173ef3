//===- TxPlanToCPU.cpp - Chooses among the CPU's schedules ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/CPU/Schedules.h"
#include "Codegen/Host/Selector.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CONVERTTXPLANTOCPUPASS
#include "tensorx/Conversion/Passes.h.inc"

namespace {
struct ConvertTxPlanToCPU
    : impl::ConvertTxPlanToCPUPassBase<ConvertTxPlanToCPU> {
  void runOnOperation() override {
    TaskLauncher launcher(getOperation());
    if (failed(selectSchedules(launcher, txplan::Memory::Host,
                               onCPU::getSchedules())))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tx
