//===- ScatterByLine.cpp - A thread for each line -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// No other line can hit the slots of a line, so it needs no atomics.

#include "Codegen/GPU/Schedules.h"
#include "Codegen/GPU/Updates.h"

using namespace mlir;
using namespace mlir::tx;

static void launchLines(Launcher &launcher, Scatter scatter) {
  Scatter::Tables tables = scatter.addOwnerTables();
  auto emitKernel = [&](Job &job, const Share &share) {
    scatter.enter(job);
    launcher.atPoint(job.nest, share, [&](const Cursor &line) {
      scatter.walkLine(line, job.getLoop("along"),
                       scatter.getOwnerActions(tables));
    });
  };
  launcher.launch({}, scatter.getJobByLine(), countBlocks(scatter.countLines()),
                  emitKernel);
  scatter.releaseTables();
}

namespace {
struct ScatterByLine : Schedule {
  ScatterByLine(Launcher &launcher, const Scatter &scatter)
      : launcher(launcher), scatter(scatter) {}

  void emit() override {
    if (!scatter.op.getCombiner().empty())
      return launchLines(launcher, scatter);
    withWidestRuns(launcher.b, scatter,
                   [&](Scatter &runs) { launchLines(launcher, runs); });
  }

  Launcher &launcher;
  const Scatter &scatter;
};
} // namespace

std::unique_ptr<Schedule> onGPU::createScatterByLine(Launcher &launcher,
                                                     const Scatter &scatter) {
  return std::make_unique<ScatterByLine>(launcher, scatter);
}
