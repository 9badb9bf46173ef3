//===- ScatterByLine.cpp - A scatter whose threads own lines --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// No other line can hit the slots of a line, so its updates combine in order
// and need no atomics.

#include "TxPlanToCPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

/// A longer line would leave the cache before its updates arrive.
static constexpr int64_t kMaxPrefetchedBytes = int64_t(256) * 1024;

/// Whether neighboring lines have neighboring slots.
static Condition areSideBySide(const Scatter &scatter, const Loop &lines) {
  return (lines.strides[Scatter::Dest] == scatter.getRunBytes()) &
         (lines.size > 1);
}

/// Updates come in an order that no hardware foresees. So if they will hit most
/// of a line, it is fetched first, in the order of memory.
static void prefetchLine(ImplicitLocOpBuilder &b, const Scatter &scatter,
                         const Cursor &line, const Loop &along) {
  const Loop &slots = scatter.getSlots();
  Index bytes = slots.size * scatter.getRunBytes();
  Condition pays = (slots.strides[Scatter::Dest] == scatter.getRunBytes()) &
                   (bytes <= kMaxPrefetchedBytes) &
                   (bytes <= along.size * kCacheLineBytes);
  emitIf(b, pays, [&] { emitPrefetch(b, line, Scatter::Dest, bytes); });
}

/// Runs `steps` on neighboring lines, in the order that memory prefers.
static void emitLines(ImplicitLocOpBuilder &b, const Scatter &scatter,
                      const Cursor &first, const Loop &lines, const Loop &along,
                      const Condition &isSideBySide,
                      ArrayRef<Scatter::Step> steps) {
  auto emitSideBySide = [&] {
    for (const Scatter::Step &step : steps)
      forEachPoint(b, first, along, [&](const Cursor &row) {
        forEachPoint(b, row, lines,
                     [&](const Cursor &at) { scatter.atSlot(at, step); });
      });
  };
  auto emitLine = [&](const Cursor &line) {
    prefetchLine(b, scatter, line, along);
    for (const Scatter::Step &step : steps)
      forEachPoint(b, line, along,
                   [&](const Cursor &at) { scatter.atSlot(at, step); });
  };
  emitIf(b, isSideBySide, emitSideBySide,
         [&] { forEachPoint(b, first, lines, emitLine); });
}

void tx::scatterByLine(Dispatcher &dispatcher, Scatter scatter,
                       const ScatterLoad &load) {
  ImplicitLocOpBuilder &b = dispatcher.b;
  std::optional<unsigned> counts;
  if (!scatter.op.getFinish().empty())
    counts = scatter.addSlotTable(sizeof(int64_t), scatter.getSizes());

  // Lines that lie side by side are parted as seldom as the threads allow.
  Job job = scatter.getJobByLine();
  const Loop &lines = job.nest.loops.back();
  Index share = roundUp(ceilDiv(load.numLines, load.numThreads),
                        kCacheLineBytes / scatter.getRunBytes());
  Index linesPerTask =
      select(areSideBySide(scatter, lines), min(lines.size, share), 1);
  job.extras.push_back(linesPerTask);

  auto emitTasks = [&](Job &loaded, const Index &begin, const Index &end) {
    Index each = loaded.extras.pop_back_val();
    Loop along = scatter.enter(loaded, 1).front();
    const LoopNest &nest = loaded.nest;
    Condition isSideBySide = areSideBySide(scatter, nest.loops.back());
    Index stop = min(end * each, nest.countPoints());
    forEachTile(b, nest, begin * each, stop, [&](const Tile &tile) {
      forEachPoint(b, tile.origin, tile.rows, [&](const Cursor &first) {
        emitLines(b, scatter, first, tile.columns, along, isSideBySide,
                  scatter.getOwnerSteps(counts));
      });
    });
  };
  dispatcher.run("scatter_by_line", job, ceilDiv(load.numLines, linesPerTask),
                 load.bytes, emitTasks);
  scatter.releaseTables();
}
