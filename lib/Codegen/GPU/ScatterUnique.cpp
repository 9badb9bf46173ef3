//===- ScatterUnique.cpp - A thread for each update, and plain stores -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/GPU/Schedules.h"
#include "Codegen/GPU/Updates.h"

using namespace mlir;
using namespace mlir::tx;

namespace {
struct ScatterUnique : Schedule {
  ScatterUnique(Launcher &launcher, const Scatter &scatter)
      : launcher(launcher), scatter(scatter) {}

  Condition isLegal() override {
    return scatter.op.getOrder() == txplan::Order::Unique &&
           scatter.op.getFinish().empty();
  }

  void emit() override {
    withWidestRuns(launcher.b, scatter, [&](Scatter &runs) {
      auto update = [&](const Cursor &slot) {
        Value bits = runs.loadUpdate(slot);
        if (!runs.op.getCombiner().empty())
          bits = runs.emitCombine(runs.loadStart(slot), bits);
        runs.storeResult(slot, bits);
      };
      launchByUpdate(launcher, runs, {}, runs.getSizes(), update);
    });
  }

  Launcher &launcher;
  const Scatter &scatter;
};
} // namespace

std::unique_ptr<Schedule> onGPU::createScatterUnique(Launcher &launcher,
                                                     const Scatter &scatter) {
  return std::make_unique<ScatterUnique>(launcher, scatter);
}
