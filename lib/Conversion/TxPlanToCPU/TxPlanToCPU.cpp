//===- TxPlanToCPU.cpp - Chooses among the CPU's schedules ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Steps.h"
#include "TxPlanToCPU/Schedules.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CONVERTTXPLANTOCPUPASS
#include "tensorx/Conversion/Passes.h.inc"

static void lowerAssembles(Dispatcher &dispatcher,
                           ArrayRef<txplan::AssembleOp> ops) {
  auto isNeeded = [&](txplan::AssembleOp op) {
    return !tryInterleave(dispatcher, op);
  };
  for (PieceGroup &group : PieceGroup::collect(dispatcher.b, ops, isNeeded)) {
    takeTransposes(dispatcher, group);
    runRows(dispatcher, group);
  }
}

ScatterLoad::ScatterLoad(Dispatcher &dispatcher, const Scatter &scatter) {
  LoopNest lines = scatter.nest;
  length = lines.takeLoop(scatter.op.getAxis()).size;
  numLines = lines.countPoints();
  bytes = numLines * length * scatter.getRunBytes();
  numThreads = dispatcher.countThreads(bytes);
}

static void lowerScatter(Dispatcher &dispatcher, const Scatter &scatter) {
  ScatterLoad load(dispatcher, scatter);
  scatterIntoBins(dispatcher, scatter, load, [&] {
    scatterBySlot(dispatcher, scatter, load,
                  [&] { scatterByLine(dispatcher, scatter, load); });
  });
}

static void lowerOnHost(Dispatcher &dispatcher, const Step &step) {
  ImplicitLocOpBuilder &b = dispatcher.b;
  b.setInsertionPoint(step.getLast());
  b.setLoc(step.getLast()->getLoc());
  lowerAssembles(dispatcher, step.assembles);
  if (step.scatter)
    Scatter::lower(b, dispatcher.host, step.scatter, [&](Scatter &scatter) {
      lowerScatter(dispatcher, scatter);
    });
}

namespace {
struct ConvertTxPlanToCPU
    : impl::ConvertTxPlanToCPUPassBase<ConvertTxPlanToCPU> {
  void runOnOperation() override {
    Dispatcher dispatcher(getOperation());
    if (failed(forEachStep(
            getOperation(), txplan::Memory::Host,
            [&](const Step &step) { lowerOnHost(dispatcher, step); })))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tx
