//===- Schedules.cpp - Chooses among the GPU's schedules ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxPlanToGPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

static void lowerAssembles(Launcher &launcher, ArrayRef<txplan::AssembleOp> ops,
                           const Condition &isNeeded) {
  SmallVector<PieceGroup, 0> groups =
      PieceGroup::collect(launcher.b, ops, [&](txplan::AssembleOp op) {
        return isNeeded & !tryWeave(launcher, op);
      });
  SmallVector<Work, 0> works;
  for (PieceGroup &group : groups)
    works.push_back(scheduleRows(launcher, group, tryTiles(launcher, group)));
  bool computes = llvm::any_of(
      groups, [](const PieceGroup &group) { return !group.formula.isMove(); });
  launcher.launch(computes ? "compute" : "move", works);
}

static void lowerScatter(Launcher &launcher, const Scatter &scatter) {
  scatterByGroup(launcher, scatter, [&] {
    scatterInBlocks(launcher, scatter,
                    [&] { scatterByUpdate(launcher, scatter); });
  });
}

void tx::lowerOnDevice(Launcher &launcher, const Step &step) {
  ImplicitLocOpBuilder &b = launcher.b;
  b.setInsertionPoint(step.getLast());
  b.setLoc(step.getLast()->getLoc());
  Condition scatterCopies = canScatterWhileCopying(b, step);
  lowerAssembles(launcher, step.assembles, !scatterCopies);
  if (!step.scatter)
    return;
  Scatter::lower(b, launcher.host, step.scatter, [&](Scatter &scatter) {
    emitIf(
        b, scatterCopies,
        [&] { scatterWhileCopying(launcher, scatter, step.assembles.front()); },
        [&] { lowerScatter(launcher, scatter); });
  });
}

void tx::withWidestRuns(ImplicitLocOpBuilder &b, const Scatter &scatter,
                        function_ref<void(Scatter &)> emit) {
  int64_t lanes = scatter.formula.countLanes(kRunBytes);
  Scatter copy = scatter;
  emitIf(
      b, lanes > 1 ? scatter.hasAlignedRuns(lanes) : false,
      [&] {
        Scatter runs = scatter;
        runs.takeRuns(lanes);
        emit(runs);
      },
      [&] { emit(copy); });
}
