//===- ScatterIntoBins.cpp - A scatter whose threads have private slots ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Where a few lines have far more updates than slots, and these may combine in
// any order, each thread reduces a part of a line into bins of its own. A
// second kernel merges the bins that were hit into the destination.

#include "TxPlanToCPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

/// Keeps the scratch, and the time to clear and merge it, small beside the
/// updates.
static constexpr int64_t kMinUpdatesPerBin = 8;
/// Fewer get no second thread, whatever their type, and so need no code for it.
static constexpr int64_t kMinUpdates = 32 * 1024;

namespace {
/// The scratch, which has the bins of one part after those of another. A bin
/// is a value and a word: its number of updates, or any but 0 if none is
/// needed. A plain sum needs no word, and so has room for several values. The
/// updates of a batch take them in turn, so that equal indices need not wait.
class Bins {
public:
  enum Access : uint8_t { Sum, Count };

  Bins(ImplicitLocOpBuilder &b, const Scatter &scatter, const Index &address,
       const Index &numParts)
      : numParts(numParts), b(b), scatter(scatter), address(address) {}

  static int64_t getBinBytes(const Scatter &scatter) {
    return std::max(scatter.getRunBytes(), kWordBytes) + kWordBytes;
  }
  /// Parts share no line of the cache.
  static Index getPartBytes(const Scatter &scatter, const Index &numSlots) {
    return numSlots * getBinBytes(scatter) + 2 * kCacheLineBytes;
  }

  /// Reduces the updates of `line` that belong to `task`.
  void emitFill(const Cursor &line, const Loop &along,
                const Index &task) const {
    Cursor bins = getFirst(task);
    forEachPoint(b, bins, getSlots(), [&](const Cursor &bin) {
      bin.store(Count, toWord(b, 0));
      for (int64_t turn = 0; turn < countSums(); ++turn)
        atSum(bin, turn).store(Sum, scatter.emitIdentity());
    });
    Index each = ceilDiv(along.size, numParts), begin = task % numParts * each;
    Loop part = {max(min(each, along.size - begin), 0), along.strides};
    Cursor start = line.advance(along, begin);
    Index numBatched = part.size & -kBatchSize;
    Shape dense = getDenseStrides(scatter.formula);
    // The bins stand in for the destination.
    part.strides[Scatter::Dest] = dense[Scatter::Dest];
    specialize(b, part, dense, [&](const Loop &loop) {
      emitFor(b, 0, numBatched, kBatchSize, [&](const Index &first) {
        Cursor batch = start.advance(loop, first);
        for (int64_t turn = 0; turn < kBatchSize; ++turn)
          emitUpdate(bins, batch.advance(loop, turn), turn);
      });
    });
    emitFor(b, numBatched, part.size, 1, [&](const Index &position) {
      emitUpdate(bins, start.advance(part, position), 0);
    });
  }

  /// Merges the parts of the line `number` for one slot.
  void emitMerge(const Cursor &line, const Index &number,
                 const Index &slot) const {
    auto emitPart = [&](const Index &part, ValueRange carried) -> Values {
      Cursor bin = getFirst(number * numParts + part).advance(getSlots(), slot);
      Value sum = carried[0];
      Index count(b, carried[1]);
      for (int64_t turn = 0; turn < countSums(); ++turn) {
        sum = scatter.emitCombine(sum, loadSum(atSum(bin, turn)));
        count = count + loadCount(atSum(bin, turn));
      }
      return {sum, count.materialize(b)};
    };
    Cursor dest = line.advance(scatter.getSlots(), slot);
    Values merged = emitFold(
        b, 0, numParts, 1,
        Values{scatter.loadStart(dest), Index(0).materialize(b)}, emitPart);
    Index count(b, merged[1]);
    emitIf(b, count != 0, [&] {
      dest.store(Scatter::Dest, hasFinish()
                                    ? scatter.emitFinish(merged[0], count)
                                    : merged[0]);
    });
  }

  Index numParts;

private:
  static constexpr int64_t kWordBytes = sizeof(int64_t), kBatchSize = 4;

  bool hasFinish() const { return !scatter.op.getFinish().empty(); }
  /// Then a bin that still has the identity can pass for one that was not hit.
  bool isPlainSum() const {
    return scatter.op.getKind() == txplan::Combiner::Add && !hasFinish() &&
           !scatter.op.getResets();
  }
  int64_t countSums() const {
    int64_t room = getBinBytes(scatter) / scatter.getRunBytes();
    return isPlainSum() ? std::min(room, kBatchSize) : 1;
  }
  Cursor atSum(const Cursor &bin, int64_t turn) const {
    return bin.shift(Sum, turn % countSums() * scatter.getRunBytes());
  }
  void emitUpdate(const Cursor &bins, const Cursor &at, int64_t turn) const {
    auto [slot, isValid] = scatter.checkIndex(scatter.loadIndex(at));
    Cursor bin = atSum(bins.advance(getSlots(), slot), turn);
    emitIf(b, isValid, [&] {
      bin.store(Sum, scatter.emitCombine(loadSum(bin), scatter.loadUpdate(at)));
      if (!isPlainSum())
        bin.store(Count, toWord(b, hasFinish() ? loadCount(bin) + 1 : 1));
    });
  }
  Loop getSlots() const {
    return {scatter.getSlots().size, Shape(2, getBinBytes(scatter))};
  }
  Cursor getFirst(const Index &task) const {
    Index first =
        address + task * getPartBytes(scatter, scatter.getSlots().size);
    return {b,
            {first, first + getBinBytes(scatter) - kWordBytes},
            txplan::Memory::Host};
  }
  Value loadSum(const Cursor &bin) const {
    return bin.load(Sum, scatter.getBits());
  }
  Index loadCount(const Cursor &bin) const {
    if (!isPlainSum())
      return toIndex(b, bin.load(Count, b.getI64Type()));
    Value differs = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne,
                                         loadSum(bin), scatter.emitIdentity());
    return select({b, differs}, 1, 0);
  }

  ImplicitLocOpBuilder &b;
  const Scatter &scatter;
  Index address;
};
} // namespace

static void runParts(Dispatcher &dispatcher, Scatter scatter,
                     const ScatterLoad &load, const Index &numParts) {
  ImplicitLocOpBuilder &b = dispatcher.b;
  Index numTasks = load.numLines * numParts;
  Index binBytes = numTasks * Bins::getPartBytes(scatter, scatter.slots.size);
  Index scratch = dispatcher.host.allocate(b, TxMemoryHost, binBytes, 1);
  Job job = scatter.getJobByLine();
  job.extras.append({scratch, numParts});

  Loop along;
  auto enter = [&](Job &loaded) {
    Index count = loaded.extras.pop_back_val();
    Index address = loaded.extras.pop_back_val();
    along = scatter.enter(loaded, 1).front();
    assumeNotNegative(b, scatter.getSlots().size);
    return Bins(b, scatter, address, count);
  };
  auto getLine = [&](const Job &loaded, const Index &number) {
    return getOrigin(b, loaded.nest).seek(loaded.nest.loops, number);
  };
  dispatcher.run("scatter_into_bins", job, numTasks, load.bytes,
                 [&](Job &loaded, const Index &begin, const Index &end) {
                   Bins bins = enter(loaded);
                   emitFor(b, begin, end, 1, [&](const Index &task) {
                     bins.emitFill(getLine(loaded, task / bins.numParts), along,
                                   task);
                   });
                 });
  dispatcher.run("merge_bins", job, scatter.slots.size, binBytes,
                 [&](Job &loaded, const Index &begin, const Index &end) {
                   Bins bins = enter(loaded);
                   emitFor(b, 0, loaded.nest.countPoints(), 1, [&](Index line) {
                     Cursor start = getLine(loaded, line);
                     emitFor(b, begin, end, 1, [&](const Index &slot) {
                       bins.emitMerge(start, line, slot);
                     });
                   });
                 });
  dispatcher.host.release(b, scratch);
}

void tx::scatterIntoBins(Dispatcher &dispatcher, const Scatter &scatter,
                         const ScatterLoad &load,
                         function_ref<void()> otherwise) {
  if (scatter.op.getOrder() != txplan::Order::Any ||
      !scatter.op.getIdentityAttr())
    return otherwise();
  Index maxParts = load.length / kMinUpdatesPerBin / max(scatter.slots.size, 1);
  Index numParts = min(load.numThreads / load.numLines, maxParts);
  emitIf(
      dispatcher.b,
      (load.length >= kMinUpdates) & (maxParts > 1) & (numParts > 1),
      [&] { runParts(dispatcher, scatter, load, numParts); }, otherwise);
}
