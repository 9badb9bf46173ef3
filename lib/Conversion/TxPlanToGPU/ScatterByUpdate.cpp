//===- ScatterByUpdate.cpp - Scatters in global memory --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// - By line: a thread owns a line and walks it in order. No atomics, no
// scratch.
// - Last wins: each slot first elects the position of its last update.
// - Atomic: a thread for each update, for reductions in any order.
// - Unique: a thread for each update, and plain stores.
//
// Where neighbors share an index, a thread takes a run of them.

#include "TxPlanToGPU/Atomics.h"
#include "TxPlanToGPU/Schedules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tx;
using LLVM::AtomicBinOp;

namespace {
/// Works on its own copy of a scatter, since it adds its own tables.
class GlobalScatter {
public:
  GlobalScatter(Launcher &launcher, const Scatter &original)
      : launcher(launcher), b(launcher.b), scatter(original), op(original.op),
        sizes(scatter.getSizes()),
        atomic(b, scatter, launcher.chip, AtomicCombiner::Place::Global) {}

  void emitUnique() {
    launchByUpdate("scatter_unique", sizes, [&](const Cursor &slot) {
      Value bits = scatter.loadUpdate(slot);
      if (!op.getCombiner().empty())
        bits = scatter.emitCombine(scatter.loadStart(slot), bits);
      slot.store(Scatter::Dest, bits);
    });
  }

  void emitByLine() {
    std::optional<unsigned> counts = addCounts();
    auto emitKernel = [&](Job &job, const Share &share) {
      Loop along = scatter.enter(job, 1).front();
      launcher.atPoint(job.nest, share, [&](const Cursor &line) {
        for (const Scatter::Step &step : scatter.getOwnerSteps(counts))
          emitFor(b, 0, along.size, 1, [&](const Index &position) {
            scatter.atSlot(line.advance(along, position), step);
          });
      });
    };
    Job lines = scatter.getJobByLine();
    launcher.launch("scatter_by_line", lines,
                    countBlocks(lines.nest.countPoints()), emitKernel);
    scatter.releaseTables();
  }

  void emitLastWins() {
    // Lines that share their indices also share their winners.
    Shape distinct = scatter.getDistinctSizes();
    bool isShort =
        sizes[op.getAxis()].getConstant().value_or(INT64_MAX) <= UINT32_MAX;
    IntegerType type = b.getIntegerType(isShort ? 32 : 64);
    unsigned winners = scatter.addSlotTable(type.getWidth() / 8, distinct);
    unsigned position = scatter.addPosition();
    auto getOwn = [&](const Cursor &slot) {
      return resize(b, slot.getNumber(position).materialize(b), type);
    };
    auto compare = [&](arith::CmpIPredicate predicate, const Cursor &slot) {
      Value own = getOwn(slot);
      return Condition(b, arith::CmpIOp::create(b, predicate, own,
                                                slot.load(winners, type)));
    };

    // After this, only true duplicates need an atomic.
    launchByUpdate("scatter_nominate", distinct, [&](const Cursor &slot) {
      slot.store(winners, getOwn(slot));
    });
    launchByUpdate("scatter_elect", distinct, [&](const Cursor &slot) {
      emitIf(b, compare(arith::CmpIPredicate::ugt, slot), [&] {
        Value own = getOwn(slot);
        emitAtomic(b, AtomicBinOp::umax, slot.getPointer(winners), own);
      });
    });
    launchByUpdate("scatter_assign", sizes, [&](const Cursor &slot) {
      emitIf(b, compare(arith::CmpIPredicate::eq, slot),
             [&] { slot.store(Scatter::Dest, scatter.loadUpdate(slot)); });
    });
    scatter.releaseTables();
  }

  void emitAtomics() {
    bool widens = atomic.widens();
    unsigned sums =
        widens ? scatter.addSlotTable(sizeof(int32_t), sizes) : Scatter::Dest;
    std::optional<unsigned> counts = addCounts();
    if (widens || counts || op.getResets())
      launchByUpdate("scatter_prepare", sizes, [&](const Cursor &slot) {
        if (widens || op.getResets())
          slot.store(sums, atomic.widen(scatter.loadStart(slot)));
        if (counts)
          slot.store(*counts, toWord(b, 0));
      });
    launchByUpdate("scatter_combine", sizes, [&](const Cursor &slot) {
      Value update = scatter.loadUpdate(slot);
      atomic.combine(slot.getPointer(sums), update);
      if (counts)
        emitAtomic(b, AtomicBinOp::add, slot.getPointer(*counts), toWord(b, 1));
    });
    if (widens || counts)
      launchByUpdate("scatter_finish", sizes,
                     [&](const Cursor &slot) { finish(slot, sums, counts); });
    scatter.releaseTables();
  }

private:
  void finish(const Cursor &slot, unsigned sums,
              std::optional<unsigned> counts) {
    auto loadSum = [&] {
      Value sum = slot.load(sums, atomic.widens() ? atomic.getWord()
                                                  : scatter.getRunType());
      return atomic.widens() ? resize(b, sum, scatter.getBits()) : sum;
    };
    if (!counts)
      return slot.store(Scatter::Dest, loadSum());
    // Only one of a slot's updates receives its count.
    Index count =
        toIndex(b, emitAtomic(b, AtomicBinOp::xchg, slot.getPointer(*counts),
                              toWord(b, 0)));
    emitIf(b, count != 0, [&] {
      slot.store(Scatter::Dest, scatter.emitFinish(loadSum(), count));
    });
  }

  std::optional<unsigned> addCounts() {
    if (op.getFinish().empty())
      return std::nullopt;
    return scatter.addSlotTable(sizeof(int64_t), sizes);
  }

  /// Blocks start in order, so the slots in use at one time stay in the cache.
  void launchByUpdate(StringRef name, const Shape &trips,
                      function_ref<void(const Cursor &)> step) {
    launcher.launch(name, scatter.getJobByUpdate(trips),
                    countBlocks(product(trips)),
                    [&](Job &job, const Share &share) {
                      scatter.enter(job);
                      launcher.atPoint(job.nest, share, [&](const Cursor &at) {
                        scatter.atSlot(at, step);
                      });
                    });
  }

  Launcher &launcher;
  ImplicitLocOpBuilder &b;
  Scatter scatter;
  txplan::ScatterOp op;
  Shape sizes;
  AtomicCombiner atomic;
};
} // namespace

static Condition hasManyCoalescedLines(const Scatter &scatter) {
  LoopNest lines = scatter.nest;
  lines.takeLoop(scatter.op.getAxis());
  if (scatter.op.getAxis() == lines.loops.size())
    return false;
  return (lines.loops.back().size >= kShortLine) &
         (lines.countPoints() >= kManyLines);
}

void tx::scatterByUpdate(Launcher &launcher, const Scatter &scatter) {
  ImplicitLocOpBuilder &b = launcher.b;
  txplan::ScatterOp op = scatter.op;
  Condition isShort = scatter.getSizes()[op.getAxis()] <= kShortLine;
  if (op.getOrder() == txplan::Order::Unique && op.getFinish().empty())
    return withWidestRuns(b, scatter, [&](Scatter &runs) {
      GlobalScatter(launcher, runs).emitUnique();
    });
  if (op.getCombiner().empty())
    return withWidestRuns(b, scatter, [&](Scatter &runs) {
      emitIf(
          b, isShort | hasManyCoalescedLines(runs),
          [&] { GlobalScatter(launcher, runs).emitByLine(); },
          [&] { GlobalScatter(launcher, runs).emitLastWins(); });
    });

  AtomicCombiner atomic(b, scatter, launcher.chip,
                        AtomicCombiner::Place::Global);
  auto emitAtomics = [&](const Scatter &some) {
    GlobalScatter(launcher, some).emitAtomics();
  };
  emitIf(
      b,
      Condition(op.getOrder() == txplan::Order::RowMajor) |
          (isShort & atomic.widens()),
      [&] { GlobalScatter(launcher, scatter).emitByLine(); },
      [&] {
        atomic.hasRuns() ? withWidestRuns(b, scatter, emitAtomics)
                         : emitAtomics(scatter);
      });
}
