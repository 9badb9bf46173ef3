//===- TxPlanToCPU.cpp - Chooses among the CPU's schedules ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxPlanToCPU/Schedules.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CONVERTTXPLANTOCPUPASS
#include "tensorx/Conversion/Passes.h.inc"

static void lowerAssembles(Dispatcher &dispatcher,
                           ArrayRef<txplan::AssembleOp> ops,
                           const Condition &isNeeded) {
  auto isLeft = [&](txplan::AssembleOp op) {
    return isNeeded & !tryInterleave(dispatcher, op);
  };
  for (PieceGroup &group : PieceGroup::collect(dispatcher.b, ops, isLeft)) {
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

static void lowerScatter(Dispatcher &dispatcher, const Scatter &scatter,
                         const LineCopy &copy) {
  ScatterLoad load(dispatcher, scatter);
  scatterIntoBins(dispatcher, scatter, load, [&] {
    scatterBySlot(dispatcher, scatter, load,
                  [&] { scatterByLine(dispatcher, scatter, load, copy); });
  });
}

static void lowerOnHost(Dispatcher &dispatcher, const Step &step) {
  ImplicitLocOpBuilder &b = dispatcher.b;
  b.setInsertionPoint(step.getLast());
  b.setLoc(step.getLast()->getLoc());
  LineCopy copy = findCopyByLine(b, step);
  lowerAssembles(dispatcher, step.assembles, !copy.holds);
  if (step.scatter)
    Scatter::lower(b, dispatcher.host, step.scatter, [&](Scatter &scatter) {
      lowerScatter(dispatcher, scatter, copy);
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
