//===- ScatterByLine.cpp - A scatter whose threads own lines --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// No other line can hit the slots of a line, so its updates combine in order
// and need no atomics. A scatter that is not in place copies a few lines at a
// time, and updates them while they are in the cache.

#include "TxPlanToCPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

/// A longer line would leave the cache before its updates arrive.
static constexpr int64_t kMaxCachedLineBytes = int64_t(256) * 1024;
static constexpr int64_t kCopiedBytesPerTask = int64_t(16) * 1024;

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
                   (bytes <= kMaxCachedLineBytes) &
                   (bytes <= along.size * kCacheLineBytes);
  emitIf(b, pays, [&] { emitPrefetch(b, line, Scatter::Dest, bytes); });
}

/// Runs `steps` on neighboring lines, in the order that memory prefers.
static void emitLines(ImplicitLocOpBuilder &b, const Scatter &scatter,
                      const Cursor &first, const Loop &lines, const Loop &along,
                      const Condition &isSideBySide, const Condition &isCached,
                      ArrayRef<Scatter::Step> steps) {
  auto emitSideBySide = [&] {
    for (const Scatter::Step &step : steps)
      forEachPoint(b, first, along, [&](const Cursor &row) {
        forEachPoint(b, row, lines,
                     [&](const Cursor &at) { scatter.atSlot(at, step); });
      });
  };
  auto emitLine = [&](const Cursor &line) {
    emitIf(b, !isCached, [&] { prefetchLine(b, scatter, line, along); });
    for (const Scatter::Step &step : steps)
      forEachPoint(b, line, along,
                   [&](const Cursor &at) { scatter.atSlot(at, step); });
  };
  emitIf(b, isSideBySide, emitSideBySide,
         [&] { forEachPoint(b, first, lines, emitLine); });
}

LineCopy tx::findCopyByLine(ImplicitLocOpBuilder &b, const Step &step) {
  std::optional<LineCopy> copy = LineCopy::match(b, step);
  if (!copy)
    return {false, 0, 0, 0, 0};
  // With so few updates along the last axis, no other schedule takes the op.
  txplan::ScatterOp op = step.scatter;
  copy->holds = copy->holds & (copy->lineBytes <= kMaxCachedLineBytes) &
                (copy->length <= getStridedView(b, op.getDest()).sizes.back());
  return *copy;
}

/// Lines that lie side by side are parted as seldom as the threads allow.
static Index countLinesPerTask(const Scatter &scatter, const Loop &lines,
                               const ScatterLoad &load, const LineCopy &copy) {
  Index share = roundUp(ceilDiv(load.numLines, load.numThreads),
                        kCacheLineBytes / scatter.getRunBytes());
  return select(
      copy.holds, ceilDiv(kCopiedBytesPerTask, max(copy.lineBytes, 1)),
      select(areSideBySide(scatter, lines), min(lines.size, share), 1));
}

/// Copies the lines `[begin, end)` from `source`.
static void emitCopy(ImplicitLocOpBuilder &b, const Scatter &scatter,
                     const LoopNest &lines, const Index &source,
                     const Index &begin, const Index &end) {
  Index lineBytes = scatter.getSlots().size * scatter.getRunBytes();
  Index offset = begin * lineBytes;
  LLVM::MemmoveOp::create(b, toPointer(b, lines.bases[Scatter::Dest] + offset),
                          toPointer(b, source + offset),
                          toWord(b, (end - begin) * lineBytes),
                          /*isVolatile=*/false);
}

void tx::scatterByLine(Dispatcher &dispatcher, Scatter scatter,
                       const ScatterLoad &load, const LineCopy &copy) {
  ImplicitLocOpBuilder &b = dispatcher.b;
  std::optional<unsigned> counts;
  if (!scatter.op.getFinish().empty())
    counts = scatter.addSlotTable(sizeof(int64_t), scatter.getSizes());

  Job job = scatter.getJobByLine();
  Index linesPerTask =
      countLinesPerTask(scatter, job.nest.loops.back(), load, copy);
  job.extras.append({select(copy.holds, copy.source, 0), linesPerTask});

  auto emitTasks = [&](Job &loaded, const Index &begin, const Index &end) {
    Index each = loaded.extras.pop_back_val();
    Index source = loaded.extras.pop_back_val();
    Loop along = scatter.enter(loaded, 1).front();
    assumeNotNegative(b, scatter.getSlots().size);
    const LoopNest &nest = loaded.nest;
    Condition isSideBySide = areSideBySide(scatter, nest.loops.back());
    Condition copies = source != 0;
    auto emitTile = [&](const Tile &tile) {
      forEachPoint(b, tile.origin, tile.rows, [&](const Cursor &first) {
        emitLines(b, scatter, first, tile.columns, along, isSideBySide, copies,
                  scatter.getOwnerSteps(counts));
      });
    };
    Index step = select(copies, each, (end - begin) * each);
    emitFor(b, begin * each, end * each, step, [&](const Index &first) {
      Index stop = min(first + step, nest.countPoints());
      emitIf(b, copies,
             [&] { emitCopy(b, scatter, nest, source, first, stop); });
      forEachTile(b, nest, first, stop, emitTile);
    });
  };
  Index copiedBytes = select(copy.holds, load.numLines * copy.lineBytes, 0);
  dispatcher.run("scatter_by_line", job, ceilDiv(load.numLines, linesPerTask),
                 load.bytes + copiedBytes, emitTasks);
  scatter.releaseTables();
}
