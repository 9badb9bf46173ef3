//===- ScatterIntoBins.cpp - A scatter whose threads have private slots ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Where a few lines have far more updates than slots, and these may combine in
// any order, each thread reduces a part of a line into bins of its own. A
// second kernel merges the bins that were hit into the destination. Bins add
// `f32` in `f64`, so a long sum does not stall, whatever the threads.

#include "Codegen/CPU/Schedules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tx;

/// The `f32` parts of a sum that bins hold as `f64`, or 0.
static int64_t countWidenedParts(const Scatter &scatter) {
  Type type = scatter.op.getSumType();
  // Complex numbers have no other reduction.
  if (auto complex = dyn_cast<ComplexType>(type))
    return complex.getElementType().isF32() ? 2 : 0;
  return scatter.op.getKind() == txplan::Combiner::Add && type.isF32() ? 1 : 0;
}

static bool addsInDoubles(const Scatter &scatter) {
  return countWidenedParts(scatter) > 0;
}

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

  static int64_t getValueBytes(const Scatter &scatter) {
    return scatter.getSumBytes() * (addsInDoubles(scatter) ? 2 : 1);
  }
  static int64_t getBinBytes(const Scatter &scatter) {
    return std::max(getValueBytes(scatter), kWordBytes) + kWordBytes;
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
        atSum(bin, turn).store(Sum, emitIdentity());
    });
    Index each = ceilDiv(along.size, numParts), begin = task % numParts * each;
    Loop part = {max(min(each, along.size - begin), 0), along.strides};
    Cursor start = line.advance(along, begin);
    Index numBatched = part.size & -kBatchSize;
    Shape dense = getDenseStrides(scatter.formula);
    for (unsigned access : scatter.indexer.getIndexSources())
      dense[access] = scatter.indexer.getBytes(access);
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
        sum = combine(sum, loadSum(atSum(bin, turn)));
        count = count + loadCount(atSum(bin, turn));
      }
      return {sum, count.materialize(b)};
    };
    Cursor dest = scatter.seekSlot(line, slot);
    Values merged = emitFold(
        b, 0, numParts, 1,
        Values{toValue(scatter.loadStart(dest)), Index(0).materialize(b)},
        emitPart);
    Index count(b, merged[1]);
    emitIf(b, count != 0,
           [&] { scatter.storeResult(dest, toSum(merged[0]), count); });
  }

  Index numParts;

private:
  static constexpr int64_t kWordBytes = sizeof(int64_t), kBatchSize = 4;

  Type getParts(Type part) const {
    int64_t count = countWidenedParts(scatter);
    return count == 1 ? part : VectorType::get(count, part);
  }
  Value split(Value bits, Type part) const {
    return LLVM::BitcastOp::create(b, getParts(part), bits);
  }
  Value join(Value parts, int64_t bytes) const {
    return LLVM::BitcastOp::create(b, b.getIntegerType(8 * bytes), parts);
  }

  /// Between the bits of the scatter's sums, and those of a bin's value.
  Value toValue(Value sum) const {
    if (!addsInDoubles(scatter))
      return sum;
    return join(arith::ExtFOp::create(b, getParts(b.getF64Type()),
                                      split(sum, b.getF32Type())),
                getValueBytes(scatter));
  }
  Value toSum(Value value) const {
    if (!addsInDoubles(scatter))
      return value;
    return join(arith::TruncFOp::create(b, getParts(b.getF32Type()),
                                        split(value, b.getF64Type())),
                scatter.getSumBytes());
  }
  Value emitIdentity() const { return toValue(scatter.emitIdentity()); }
  Value combine(Value old, Value update) const {
    if (!addsInDoubles(scatter))
      return scatter.emitCombine(old, update);
    Value first = split(old, b.getF64Type());
    return join(arith::AddFOp::create(b, first, split(update, b.getF64Type())),
                getValueBytes(scatter));
  }

  bool hasFinish() const { return !scatter.op.getFinish().empty(); }
  /// Then a bin that still has the identity can pass for one that was not hit.
  bool isPlainSum() const {
    return scatter.op.getKind() == txplan::Combiner::Add && !hasFinish() &&
           !scatter.op.getResets();
  }
  int64_t countSums() const {
    int64_t room = getBinBytes(scatter) / getValueBytes(scatter);
    return isPlainSum() ? std::min(room, kBatchSize) : 1;
  }
  Cursor atSum(const Cursor &bin, int64_t turn) const {
    return bin.shift(Sum, turn % countSums() * getValueBytes(scatter));
  }
  void emitUpdate(const Cursor &bins, const Cursor &at, int64_t turn) const {
    Scatter::Target target = scatter.loadTarget(at);
    scatter.report(target);
    Cursor bin = atSum(bins.advance(getSlots(), target.slot), turn);
    emitIf(b, target.isValid, [&] {
      bin.store(Sum, combine(loadSum(bin), toValue(scatter.loadUpdate(at))));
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
    return bin.load(Sum, b.getIntegerType(8 * getValueBytes(scatter)));
  }
  Index loadCount(const Cursor &bin) const {
    if (!isPlainSum())
      return toIndex(b, bin.load(Count, b.getI64Type()));
    Value differs = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne,
                                         loadSum(bin), emitIdentity());
    return select({b, differs}, 1, 0);
  }

  ImplicitLocOpBuilder &b;
  const Scatter &scatter;
  Index address;
};
} // namespace

static void runParts(TaskLauncher &launcher, Scatter scatter,
                     const Index &numParts) {
  ImplicitLocOpBuilder &b = launcher.b;
  Index numTasks = scatter.countLines() * numParts;
  Index binBytes = numTasks * Bins::getPartBytes(scatter, scatter.slots.size);
  Index scratch = launcher.host.allocate(b, TxMemoryHost, binBytes, 1);
  Job job = scatter.getJobByLine();
  job.set("bins", scratch);
  job.set("parts", numParts);

  auto enter = [&](Job &loaded) {
    scatter.enter(loaded);

    return Bins(b, scatter, loaded.get("bins"), loaded.get("parts"));
  };
  auto getLine = [&](const Job &loaded, const Index &number) {
    return getOrigin(b, loaded.nest).seek(loaded.nest.loops, number);
  };
  auto emitFill = [&](Job &loaded, const Index &begin, const Index &end) {
    Bins bins = enter(loaded);
    emitFor(b, begin, end, 1, [&](const Index &task) {
      bins.emitFill(getLine(loaded, task / bins.numParts),
                    loaded.getLoop("along"), task);
    });
  };
  auto emitMerge = [&](Job &loaded, const Index &begin, const Index &end) {
    Bins bins = enter(loaded);
    emitFor(b, 0, loaded.nest.countPoints(), 1, [&](const Index &line) {
      Cursor start = getLine(loaded, line);
      emitFor(b, begin, end, 1,
              [&](const Index &slot) { bins.emitMerge(start, line, slot); });
    });
  };
  launcher.run(job, numTasks, countBytes(scatter), emitFill, "fill");
  launcher.run(job, scatter.slots.size, binBytes, emitMerge, "merge");
  launcher.host.release(b, scratch);
}

namespace {
struct ScatterIntoBins : Schedule {
  ScatterIntoBins(TaskLauncher &launcher, const Scatter &scatter)
      : launcher(launcher), scatter(scatter) {}

  Condition isLegal() override {
    return scatter.op.getOrder() == txplan::Order::Any &&
           scatter.op.getIdentityAttr();
  }

  Condition pays() override {
    Condition mayPay =
        (scatter.getLength() >= launcher.tuning[Threshold::BinsMinLength]) &
        (countPartsWithWork() > 1);
    if (mayPay.isFalse())
      return false;
    // Bins take a line at a time, which is slow where lines lie side by side.
    Condition isCrowded = false;
    if (addsInDoubles(scatter))
      isCrowded = (scatter.getLength() >=
                   launcher.tuning[Threshold::BinsMinLoneLength]) &
                  (getRow(scatter).countPoints() == 1);
    return mayPay & (isCrowded | (countParts() > 1));
  }

  void emit() override { runParts(launcher, scatter, max(countParts(), 1)); }

  Index countPartsWithWork() const {
    return scatter.getLength() /
           launcher.tuning[Threshold::BinsMinUpdatesPerBin] /
           max(scatter.slots.size, 1);
  }

  /// Of each line.
  Index countParts() const {
    return min(launcher.countThreads(countBytes(scatter)) /
                   scatter.countLines(),
               countPartsWithWork());
  }

  TaskLauncher &launcher;
  const Scatter &scatter;
};
} // namespace

std::unique_ptr<Schedule> onCPU::createScatterIntoBins(TaskLauncher &launcher,
                                                       const Scatter &scatter) {
  return std::make_unique<ScatterIntoBins>(launcher, scatter);
}
