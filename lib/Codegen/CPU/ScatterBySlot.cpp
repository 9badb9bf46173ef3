//===- ScatterBySlot.cpp - A scatter whose threads own ranges of slots ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Here an update is a whole row: all that follows the axis, and shares one
// index. Where lines are too few for the threads, each thread reads all indices
// of a line and takes only the updates of its own slots, so these still combine
// in order. It lists them first, which takes no branch, and tells it which rows
// to fetch ahead. For single elements, the list would cost more than it saves.

#include "Codegen/CPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

/// The indices that are read at a time.
static constexpr int64_t kBatch = 1024;
static constexpr int64_t kMaxPrefetchedRows = 8;

namespace {
/// One thread's part of a line.
struct Part {
  Cursor line;
  Loop along;
  /// An update may be several rows that do not merge.
  Loop rows, row;
  /// The first and the last part also own the bad indices on their side.
  Index firstSlot, lastSlot;
};

class SlotKernel {
public:
  /// The counts have a word for each row.
  SlotKernel(TaskLauncher &launcher, const Scatter &scatter,
             const Scatter::Tables &tables, Part part)
      : launcher(launcher), b(launcher.b), scatter(scatter), sums(tables.sums),
        counts(tables.counts), part(std::move(part)),
        list(toPointer(b, launcher.allocateOnStack(kBatch * sizeof(int64_t)))) {
  }

  void emit() const {
    if (counts)
      forEachUpdate(/*prefetches=*/false,
                    [&](const Cursor &slot) { storeCount(slot, 0); });
    forEachUpdate(/*prefetches=*/true,
                  [&](const Cursor &slot) { emitUpdate(slot); });
    if (!scatter.op.getFinish().empty() || scatter.widens())
      forEachUpdate(/*prefetches=*/false,
                    [&](const Cursor &slot) { emitFinish(slot); });
  }

private:
  /// Unchecked.
  Index loadSlot(const Cursor &at) const { return scatter.loadTarget(at).slot; }

  /// Lists the part's updates among `[begin, end)`, and counts them.
  Index listUpdates(const Index &begin, const Index &end) const {
    auto emitTrip = [&](const Index &position, ValueRange carried) -> Values {
      Index count(b, carried[0]);
      Index slot = loadSlot(part.line.advance(part.along, position));
      storeWord(b, list, count, position);
      Condition isOwn = (slot >= part.firstSlot) & (slot <= part.lastSlot);
      return {(count + select(isOwn, 1, 0)).materialize(b)};
    };
    return {b,
            emitFold(b, begin, end, 1, Index(0).materialize(b), emitTrip)[0]};
  }

  Cursor getListed(const Index &item) const {
    return part.line.advance(part.along, loadWord(b, list, item));
  }

  /// A prefetch is only a hint, so a bad index does no harm.
  void prefetch(const Cursor &update) const {
    Index slot = loadSlot(update);
    Cursor at = scatter.seekSlot(scatter.locateUpdate(update).cursor, slot)
                    .advance(scatter.getEntries(), slot);
    int64_t most = launcher.tuning[Threshold::BySlotPrefetchBytes];
    auto prefetchRow = [&](unsigned access) {
      // Hardware foresees the rest of a row, but not where the next one starts.
      Loop rows = part.rows;
      rows.size = min(rows.size, kMaxPrefetchedRows);
      forEachPoint(b, at, rows, [&](const Cursor &row) {
        emitPrefetch(b, row, access,
                     min(part.row.size * part.row.strides[access], most));
      });
    };
    prefetchRow(sums);
    for (unsigned access : scatter.formula.getSources())
      if (!scatter.formula.isCounter(access))
        prefetchRow(access);
  }

  void forEachUpdate(bool prefetches, PointBody emitAtSlot) const {
    int64_t lookAhead = launcher.tuning[Threshold::BySlotLookAhead];
    emitFor(b, 0, part.along.size, kBatch, [&](const Index &begin) {
      Index count = listUpdates(begin, min(begin + kBatch, part.along.size));
      emitFor(b, 0, count, 1, [&](const Index &item) {
        if (prefetches)
          prefetch(getListed(min(item + lookAhead, count - 1)));
        scatter.atSlot(getListed(item), emitAtSlot);
      });
    });
  }

  void
  forEachRow(const Cursor &slot,
             function_ref<void(const Cursor &, const Loop &)> emitRow) const {
    Loop row = part.row;
    // Only what the elements use is worth a guess.
    for (unsigned access : scatter.indexer.getIndexSources())
      row.strides[access] = 0;
    Shape dense = getDenseStrides(scatter.formula);
    dense.resize(row.strides.size());
    dense[sums] = scatter.getSumBytes();
    specialize(b, row, dense, [&](const Loop &loop) {
      forEachPoint(b, slot, part.rows,
                   [&](const Cursor &start) { emitRow(start, loop); });
    });
  }

  void forEachElement(const Cursor &slot, PointBody emitElement) const {
    forEachRow(slot, [&](const Cursor &start, const Loop &row) {
      forEachIndependentPoint(launcher, start, row, emitElement);
    });
  }

  Index loadCount(const Cursor &slot) const {
    return toIndex(b, slot.load(*counts, b.getI64Type()));
  }
  void storeCount(const Cursor &slot, const Index &count) const {
    slot.store(*counts, toWord(b, count));
  }

  void emitUpdate(const Cursor &slot) const {
    Condition starts = false;
    if (counts) {
      Index count = loadCount(slot);
      storeCount(slot, count + 1);
      starts =
          Condition(scatter.op.getResets() || scatter.widens()) & (count == 0);
    }
    emitIf(b, starts, [&] {
      forEachElement(slot, [&](const Cursor &at) {
        at.store(sums, scatter.loadStart(at));
      });
    });
    auto combine = [&](const Cursor &at, Value bits) {
      if (!scatter.op.getCombiner().empty())
        bits = scatter.emitCombine(at.load(sums, scatter.getSumBits()), bits);
      at.store(sums, bits);
    };
    forEachRow(slot, [&](const Cursor &start, const Loop &row) {
      forEachUpdateOfRow(launcher, scatter, start, row, combine);
    });
  }

  /// Clearing the count finishes a row only once.
  void emitFinish(const Cursor &slot) const {
    Index count = loadCount(slot);
    emitIf(b, count != 0, [&] {
      storeCount(slot, 0);
      forEachElement(slot, [&](const Cursor &at) {
        scatter.storeResult(at, at.load(sums, scatter.getSumBits()), count);
      });
    });
  }

  TaskLauncher &launcher;
  ImplicitLocOpBuilder &b;
  const Scatter &scatter;
  unsigned sums;
  std::optional<unsigned> counts;
  Part part;
  Value list;
};
} // namespace

/// Narrows `whole` to one of `count` parts: of its columns, or of its slots.
static Part getPart(Part whole, const Index &numSlots, const Index &number,
                    const Index &count, const Condition &byColumns) {
  Index extent = select(byColumns, whole.row.size, numSlots);
  Index begin = extent * number / count, end = extent * (number + 1) / count;
  whole.line = whole.line.advance(whole.row, select(byColumns, begin, 0));
  whole.row.size = select(byColumns, end - begin, whole.row.size);
  whole.firstSlot = select(byColumns | (number == 0), INT64_MIN, begin);
  whole.lastSlot =
      select(byColumns | (number + 1 == count), INT64_MAX, end - 1);
  return whole;
}

static void runParts(TaskLauncher &launcher, Scatter scatter) {
  ImplicitLocOpBuilder &b = launcher.b;
  size_t axis = scatter.op.getAxis();
  Scatter::Tables tables = {Scatter::Dest, std::nullopt};
  if (scatter.op.getResets() || scatter.widens() ||
      !scatter.op.getFinish().empty()) {
    Shape sizes = scatter.getSizes();
    std::fill(sizes.begin() + axis + 1, sizes.end(), 1);
    tables.counts = scatter.addSlotTable(sizeof(int64_t), sizes);
  }
  // After the counts, so that a row has one key.
  if (scatter.widens())
    tables.sums =
        scatter.addSlotTable(scatter.getSumBytes(), scatter.getSizes());

  LoopNest lines = scatter.nest;
  LoopNest rest = getRow(scatter);
  Loop along = lines.loops[axis], row = rest.loops.back();
  lines.loops.truncate(axis);
  Index numLines = lines.countPoints();
  Index numParts =
      ceilDiv(launcher.countThreads(countBytes(scatter)), numLines);
  // Parts of one row would share its count.
  Index maxColumnParts =
      tables.counts ? 0
                    : row.size * scatter.getElementBytes() /
                          launcher.tuning[Threshold::BySlotColumnBytes];
  Job job = scatter.getJob(lines);
  job.setLoops("along", along);
  job.setLoops("rows", rest.loops.end()[-2]);
  job.setLoops("row", row);
  job.set("parts", numParts);
  job.set("most parts of a row", maxColumnParts);

  auto emitTasks = [&](Job &loaded, const Index &begin, const Index &end) {
    Index most = loaded.get("most parts of a row"), count = loaded.get("parts");
    Condition byColumns = most.is(0) ? false : count <= most;
    scatter.enter(loaded);
    emitFor(b, begin, end, 1, [&](const Index &task) {
      Cursor line =
          getOrigin(b, loaded.nest).seek(loaded.nest.loops, task / count);
      SlotKernel(launcher, scatter, tables,
                 getPart({line, loaded.getLoop("along"), loaded.getLoop("rows"),
                          loaded.getLoop("row"), 0, 0},
                         scatter.getSlots().size, task % count, count,
                         byColumns))
          .emit();
    });
  };
  launcher.run(job, numLines * numParts, countBytes(scatter), emitTasks);
  scatter.releaseTables();
}

namespace {
struct ScatterBySlot : Schedule {
  ScatterBySlot(TaskLauncher &launcher, const Scatter &scatter)
      : launcher(launcher), scatter(scatter) {}

  Condition isLegal() override { return hasSharedRows(scatter, 2); }

  Condition pays() override {
    return getRow(scatter).loops.back().size >=
           launcher.tuning[Threshold::BySlotMinWidth];
  }

  void emit() override { runParts(launcher, scatter); }

  TaskLauncher &launcher;
  const Scatter &scatter;
};
} // namespace

std::unique_ptr<Schedule> onCPU::createScatterBySlot(TaskLauncher &launcher,
                                                     const Scatter &scatter) {
  return std::make_unique<ScatterBySlot>(launcher, scatter);
}
