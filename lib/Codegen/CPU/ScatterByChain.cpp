//===- ScatterByChain.cpp - Rows, one slot after another ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The updates of each slot are first linked, in order. A row's sums then live
// only while its chain is walked, on the stack. A table of wide sums would cost
// more than the updates, where few hit each slot. Threads own ranges of slots.

#include "Codegen/CPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

/// The sums that are held at a time, and what ends a chain.
static constexpr int64_t kSumBytes = 8192, kEnd = -1;

namespace {
/// The accesses of each row's first update, of each update's next one, and of
/// the sums.
struct Chains {
  unsigned heads, links, sums;
};

class ChainKernel {
public:
  /// For the slots `[first, end)` of `line`.
  ChainKernel(TaskLauncher &launcher, const Scatter &scatter, Chains chains,
              const Job &job, const Cursor &line, const Index &first,
              const Index &end)
      : launcher(launcher), b(launcher.b), scatter(scatter), chains(chains),
        line(line), along(job.getLoop("along")), row(job.getLoop("row")),
        first(first), end(end) {
    for (unsigned access : scatter.indexer.getIndexSources())
      row.strides[access] = 0;
    row.strides[chains.sums] = scatter.getSumBytes();
  }

  void emit() const {
    emitFor(b, 0, along.size, 1, [&](const Index &position) {
      atOwnSlot(position, [&](const Cursor &slot) {
        slot.store(chains.heads, toWord(b, kEnd));
      });
    });
    emitFor(b, 0, along.size, 1, [&](const Index &fromEnd) {
      Index position = along.size - 1 - fromEnd;
      atOwnSlot(position, [&](const Cursor &slot) {
        slot.store(chains.links, slot.load(chains.heads, b.getI64Type()));
        slot.store(chains.heads, toWord(b, position));
      });
    });
    int64_t lookAhead = launcher.tuning[Threshold::BySlotLookAhead];
    emitFor(b, 0, along.size, 1, [&](const Index &position) {
      atOwnSlot(min(position + lookAhead, along.size - 1),
                [&](const Cursor &slot) { prefetch(slot, Scatter::Dest); });
      atOwnSlot(position, [&](const Cursor &slot) {
        emitIf(b, load(slot, chains.heads) == position,
               [&] { emitRow(slot.advance(along, 0 - position), position); });
      });
    });
  }

private:
  Index load(const Cursor &at, unsigned access) const {
    return toIndex(b, at.load(access, b.getI64Type()));
  }

  void atOwnSlot(const Index &position, PointBody emitAtSlot) const {
    Cursor update = line.advance(along, position);
    // Whoever has the nearest slot reports a bad index.
    Index slot = min(max(scatter.loadTarget(update).slot, 0),
                     scatter.getSlots().size - 1);
    emitIf(b, (slot >= first) & (slot < end),
           [&] { scatter.atSlot(update, emitAtSlot); });
  }

  void prefetch(const Cursor &at, unsigned access) const {
    emitPrefetch(b, at, access,
                 min(row.size * row.strides[access],
                     launcher.tuning[Threshold::BySlotPrefetchBytes]));
  }

  /// `slot` is at the line's first update.
  void emitRow(const Cursor &slot, const Index &head) const {
    int64_t width = kSumBytes / scatter.getSumBytes();
    Shape dense = getDenseStrides(scatter.formula);
    dense.resize(row.strides.size());
    specialize(b, row, dense, [&](const Loop &loop) {
      emitFor(b, 0, loop.size, width, [&](const Index &column) {
        Cursor start = slot.advance(loop, column)
                           .shift(chains.sums, column * -scatter.getSumBytes());
        emitColumns(start, {min(loop.size - column, width), loop.strides},
                    head);
      });
    });
  }

  void emitColumns(const Cursor &start, const Loop &columns,
                   const Index &head) const {
    auto loadSum = [&](const Cursor &at) {
      return at.load(chains.sums, scatter.getSumBits());
    };
    forEachIndependentPoint(launcher, start, columns, [&](const Cursor &at) {
      at.store(chains.sums, scatter.loadStart(at));
    });
    auto goesOn = [&](ValueRange carried) {
      return Index(b, carried[0]) != kEnd;
    };
    auto emitUpdate = [&](ValueRange carried) -> Values {
      Cursor update = start.advance(along, Index(b, carried[0]));
      Index next = load(update, chains.links);
      emitIf(b, next != kEnd, [&] {
        Cursor ahead = scatter.locateUpdate(start.advance(along, next)).cursor;
        for (unsigned access : scatter.formula.getSources())
          if (!scatter.formula.isCounter(access))
            prefetch(ahead, access);
      });
      forEachUpdateOfRow(launcher, scatter, update, columns,
                         [&](const Cursor &at, Value bits) {
                           at.store(chains.sums,
                                    scatter.emitCombine(loadSum(at), bits));
                         });
      return materialize(b, Shape{next, Index(b, carried[1]) + 1});
    };
    Index count(
        b, emitWhile(b, materialize(b, Shape{head, 0}), goesOn, emitUpdate)[1]);
    forEachIndependentPoint(launcher, start, columns, [&](const Cursor &at) {
      scatter.storeResult(at, loadSum(at), count);
    });
  }

  TaskLauncher &launcher;
  ImplicitLocOpBuilder &b;
  const Scatter &scatter;
  Chains chains;
  Cursor line;
  Loop along, row;
  Index first, end;
};
} // namespace

static void runParts(TaskLauncher &launcher, Scatter scatter) {
  ImplicitLocOpBuilder &b = launcher.b;
  size_t axis = scatter.op.getAxis();
  Shape sizes = scatter.getSizes();
  std::fill(sizes.begin() + axis + 1, sizes.end(), 1);
  Chains chains = {scatter.addSlotTable(sizeof(int64_t), sizes),
                   scatter.addUpdateTable(sizeof(int64_t), sizes),
                   scatter.addAccess(0, Shape(sizes.size()))};

  LoopNest lines = scatter.nest;
  Loop along = lines.loops[axis];
  lines.loops.truncate(axis);
  Index numLines = lines.countPoints();
  Index numParts =
      ceilDiv(launcher.countThreads(countBytes(scatter)), numLines);
  Job job = scatter.getJob(lines);
  job.setLoops("along", along);
  job.setLoops("row", getRow(scatter).loops.back());
  job.set("parts", numParts);

  auto emitTasks = [&](Job &loaded, const Index &begin, const Index &end) {
    scatter.enter(loaded);
    loaded.nest.bases[chains.sums] = launcher.allocateOnStack(kSumBytes);
    Index count = loaded.get("parts"), numSlots = scatter.getSlots().size;
    emitFor(b, begin, end, 1, [&](const Index &task) {
      Cursor line =
          getOrigin(b, loaded.nest).seek(loaded.nest.loops, task / count);
      Index part = task % count;
      ChainKernel(launcher, scatter, chains, loaded, line,
                  numSlots * part / count, numSlots * (part + 1) / count)
          .emit();
    });
  };
  launcher.run(job, numLines * numParts, countBytes(scatter), emitTasks);
  scatter.releaseTables();
}

namespace {
struct ScatterByChain : Schedule {
  ScatterByChain(TaskLauncher &launcher, const Scatter &scatter)
      : launcher(launcher), scatter(scatter) {}

  Condition isLegal() override {
    if (scatter.op.getCombiner().empty())
      return false;
    return hasSharedRows(scatter);
  }

  Condition pays() override {
    if (!scatter.widens())
      return false;
    Index width = getRow(scatter).countPoints();
    // About what a table would hold, which is hashed if it is sparse.
    Index numSums =
        scatter.countLines() * min(scatter.slots.size, scatter.getLength() * 2);
    return (width >= launcher.tuning[Threshold::ByChainMinWidth]) &
           (numSums * scatter.getSumBytes() >=
            launcher.tuning[Threshold::ByChainMinSumBytes]) &

           (scatter.getLength() / max(scatter.slots.size, 1) <
            launcher.tuning[Threshold::ByChainUpdatesPerSlot]);
  }

  void emit() override { runParts(launcher, scatter); }

  TaskLauncher &launcher;
  const Scatter &scatter;
};
} // namespace

std::unique_ptr<Schedule> onCPU::createScatterByChain(TaskLauncher &launcher,
                                                      const Scatter &scatter) {
  return std::make_unique<ScatterByChain>(launcher, scatter);
}
