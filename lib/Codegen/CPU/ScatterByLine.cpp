//===- ScatterByLine.cpp - A scatter whose threads own lines --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// No other line can hit the slots of a line, so its updates combine in order
// and need no atomics.

#include "Codegen/CPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

/// Whether neighboring lines have neighboring slots.
static Condition areSideBySide(const Scatter &scatter, const Loop &lines) {
  return (lines.strides[Scatter::Dest] == scatter.getElementBytes()) &
         (lines.size > 1);
}

/// Updates come in an order that no hardware foresees. So if they will hit most
/// of a line, it is fetched first, in the order of memory.
static void prefetchLine(TaskLauncher &launcher, const Scatter &scatter,
                         const Cursor &line, const Loop &along) {
  ImplicitLocOpBuilder &b = launcher.b;
  const Loop &slots = scatter.getSlots();
  Index bytes = slots.size * scatter.getElementBytes();
  Condition pays = (slots.strides[Scatter::Dest] == scatter.getElementBytes()) &
                   (bytes <= launcher.tuning[Threshold::ByLinePrefetchBytes]) &
                   (bytes <= along.size * kCacheLineBytes);
  emitIf(b, pays, [&] { emitPrefetch(b, line, Scatter::Dest, bytes); });
}

/// Runs `actions` on neighboring lines, in the order that memory prefers.
static void emitLines(TaskLauncher &launcher, const Scatter &scatter,
                      const Cursor &first, const Loop &lines, const Loop &along,
                      const Condition &isSideBySide,
                      ArrayRef<Scatter::SlotAction> actions) {
  ImplicitLocOpBuilder &b = launcher.b;
  auto emitSideBySide = [&] {
    for (const Scatter::SlotAction &action : actions)
      forEachPoint(b, first, along, [&](const Cursor &row) {
        forEachPoint(b, row, lines,
                     [&](const Cursor &at) { scatter.atSlot(at, action); });
      });
  };
  auto emitLine = [&](const Cursor &line) {
    prefetchLine(launcher, scatter, line, along);
    scatter.walkLine(line, along, actions);
  };
  emitIf(b, isSideBySide, emitSideBySide,
         [&] { forEachPoint(b, first, lines, emitLine); });
}

/// Lines that lie side by side are parted as seldom as the threads allow.
static Index countLinesPerTask(TaskLauncher &launcher, const Scatter &scatter,
                               const Loop &lines) {
  Condition isSideBySide = areSideBySide(scatter, lines);
  if (isSideBySide.isFalse())
    return 1;
  Index numThreads = launcher.countThreads(countBytes(scatter));
  Index share = roundUp(ceilDiv(scatter.countLines(), numThreads),
                        kCacheLineBytes / scatter.getElementBytes());
  return select(isSideBySide, min(lines.size, share), 1);
}

static void runLines(TaskLauncher &launcher, Scatter scatter) {
  ImplicitLocOpBuilder &b = launcher.b;
  Scatter::Tables tables = scatter.addOwnerTables();
  Job job = scatter.getJobByLine();
  Index linesPerTask =
      countLinesPerTask(launcher, scatter, job.nest.loops.back());
  job.set("lines per task", linesPerTask);

  auto emitTasks = [&](Job &loaded, const Index &begin, const Index &end) {
    scatter.enter(loaded);

    const LoopNest &nest = loaded.nest;
    Index each = loaded.get("lines per task");
    Condition isSideBySide = areSideBySide(scatter, nest.loops.back());
    forEachTile(b, nest, begin * each, min(end * each, nest.countPoints()),
                [&](const Tile &tile) {
                  forEachPoint(
                      b, tile.origin, tile.rows, [&](const Cursor &first) {
                        emitLines(launcher, scatter, first, tile.columns,
                                  loaded.getLoop("along"), isSideBySide,
                                  scatter.getOwnerActions(tables));
                      });
                });
  };
  launcher.run(job, ceilDiv(scatter.countLines(), linesPerTask),
               countBytes(scatter), emitTasks);
  scatter.releaseTables();
}

namespace {
struct ScatterByLine : Schedule {
  ScatterByLine(TaskLauncher &launcher, const Scatter &scatter)
      : launcher(launcher), scatter(scatter) {}

  void emit() override { runLines(launcher, scatter); }

  TaskLauncher &launcher;
  const Scatter &scatter;
};
} // namespace

std::unique_ptr<Schedule> onCPU::createScatterByLine(TaskLauncher &launcher,
                                                     const Scatter &scatter) {
  return std::make_unique<ScatterByLine>(launcher, scatter);
}
