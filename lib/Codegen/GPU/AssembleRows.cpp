//===- AssembleRows.cpp - Runs pieces row by row --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Neighboring threads take neighboring runs of a row, each an aligned store of
// up to 16 bytes. A source that is not aligned with its destination is loaded
// as two aligned runs, and shifted. The elements at the ends of such a row get
// threads of their own, so that no load leaves the row.
//
// A thread divides once to find its place, and then takes a few runs a fixed
// step apart. It loads them all before it stores, to keep memory busy.

#include "Codegen/GPU/Schedules.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tx;

/// How many runs a thread takes, within its registers and a bound on code.
static int64_t countItems(const Formula &formula, const Tuning &tuning) {
  constexpr int64_t kMaxLoads = 8, kMaxOps = 1024;
  int64_t ops = formula.countOps() * formula.countLanes(kRunBytes);
  int64_t loads = llvm::range_size(formula.getSources());
  return std::clamp<int64_t>(std::min(kMaxLoads / std::max<int64_t>(loads, 1),
                                      kMaxOps / std::max<int64_t>(ops, 1)),
                             1, tuning[Threshold::RowsRunsPerThread]);
}

namespace {
/// How the threads of a job divide it.
struct Plan {
  Plan() = default;
  Plan(const Formula &formula, LoopNest nest, const Tuning &tuning);

  void pack(Job &job) {
    job.nest = threads;
    job.setLoops("row", row);
    job.setLoops("step", step);
    job.setFields(getFields());
  }
  static Plan unpack(const Job &job) {
    Plan plan;
    plan.threads = job.nest;
    plan.row = job.getLoop("row");
    plan.step = job.getLoop("step");
    job.getFields(plan.getFields());
    return plan;
  }

  /// The outer loops, and then the slots of a row: first for runs, then for the
  /// elements before them, then for those after. Two counters follow the
  /// formula's accesses: the slot, and the trip of the loop that is stepped.
  LoopNest threads;
  Loop row;
  /// From one item of a thread to the next. Its size counts trips.
  Loop step;
  Index lanes, numRuns, runSlots;
  /// 0 if the rows are aligned.
  Index headSlots;
  /// The trips of the outer loop that is stepped, or 0 for steps within a row.
  Index limit;

private:
  Fields getFields() {
    return {{"lanes", &lanes},
            {"runs", &numRuns},
            {"run slots", &runSlots},
            {"head slots", &headSlots},
            {"limit", &limit}};
  }
  Index chooseRuns(const Formula &formula, const LoopNest &nest,
                   int64_t minSkewedRuns);
  void chooseStep(int64_t numItems, const Index &tailSlots);
};
} // namespace

/// Only a move has code for a source that runs backward.
static Condition isReversed(const Formula &formula, const Loop &row,
                            unsigned access) {
  return formula.isMove() ? row.strides[access] == -formula.getBytes(access)
                          : false;
}

/// Returns the slots that the elements after the runs need.
Index Plan::chooseRuns(const Formula &formula, const LoopNest &nest,
                       int64_t minSkewedRuns) {
  int64_t widest = formula.countLanes(kRunBytes);
  Condition isDense = widest > 1, isAligned = true;
  for (unsigned output = 0; output < formula.getNumOutputs(); ++output) {
    int64_t bytes = formula.getBytes(output);
    isDense = isDense & (row.strides[output] == bytes) &
              ((nest.bases[output] - nest.bases[0]) % (widest * bytes) == 0);
    for (const Loop &loop : nest.loops)
      isDense = isDense & (loop.strides[output] == loop.strides[0]);
  }
  isAligned = nest.getMisalignment(0) % (widest * formula.getBytes(0)) == 0;
  for (unsigned access : formula.getSources()) {
    if (formula.isCounter(access))
      continue;
    int64_t bytes = formula.getBytes(access);
    Condition isFixed = row.strides[access] == 0;
    Condition isBackward = isReversed(formula, row, access);
    isDense = isDense & (isFixed | isBackward | (row.strides[access] == bytes));
    Index skew = nest.getMisalignment(access, select(isBackward, bytes, 0));
    isAligned = isAligned & (isFixed | (skew % (widest * bytes) == 0));
  }
  isAligned = isDense & isAligned & (row.size >= widest);
  Condition isSkewed =
      isDense & !isAligned & (row.size >= minSkewedRuns * widest);

  lanes = 1;
  numRuns = row.size;
  if (formula.isMove()) {
    int64_t bytes = formula.getBytes(0);
    Condition isForward = isDense & (row.strides[1] == bytes);
    Index skew =
        nest.getMisalignment(0) | nest.getMisalignment(1) | row.size * bytes;
    for (int64_t some = 2; some < widest; some *= 2) {
      Condition fits = isForward & (skew % (some * bytes) == 0);
      lanes = select(fits, some, lanes);
      numRuns = select(fits, row.size / some, numRuns);
    }
  }
  lanes = select(isAligned | isSkewed, widest, lanes);
  numRuns = select(isAligned | isSkewed,
                   row.size / widest - select(isSkewed, 2, 0), numRuns);
  headSlots = select(isSkewed, 2 * widest, 0);
  return select(isAligned, row.size % widest, headSlots);
}

/// Steps along the longest loop. Steps keep the alignment of every access.
void Plan::chooseStep(int64_t numItems, const Index &tailSlots) {
  constexpr int64_t kRunsPerLine = 128 / kRunBytes;
  Index longest = numRuns;
  int64_t numOuter = threads.loops.size();
  Index chosen = numOuter;
  for (int64_t loop = 0; loop < numOuter; ++loop) {
    chosen = select(threads.loops[loop].size > longest, loop, chosen);
    longest = max(longest, threads.loops[loop].size);
  }
  Condition isWithinRow = chosen == numOuter;
  Index trips = ceilDiv(longest, numItems);
  step.size = select(isWithinRow, roundUp(trips, kRunsPerLine),
                     select(headSlots == 0, trips, roundUp(trips, kRunBytes)));
  limit = select(isWithinRow, 0, longest);
  runSlots = select(isWithinRow, min(step.size, numRuns), numRuns);

  for (const Index &stride : row.strides)
    step.strides.push_back(stride * lanes);
  Shape tripCounter;
  for (int64_t position = 0; position < numOuter; ++position) {
    Loop &loop = threads.loops[position];
    Condition isChosen = chosen == position;
    for (auto [own, stride] : llvm::zip_equal(step.strides, loop.strides))
      own = select(isChosen, stride, own);
    loop.size = select(isChosen, min(step.size, loop.size), loop.size);
    tripCounter.push_back(select(isChosen, 1, 0));
  }
  for (Index &stride : step.strides)
    stride = stride * step.size;

  threads.loops.push_back(
      {runSlots + headSlots + tailSlots, Shape(row.strides.size())});
  Shape slotCounter(numOuter);
  slotCounter.emplace_back(1);
  tripCounter.emplace_back(0);
  threads.addAccess(0, slotCounter);
  threads.addAccess(0, tripCounter);
  row.strides.append(2, Index(0));
  step.strides.append(2, Index(0));
}

Plan::Plan(const Formula &formula, LoopNest nest, const Tuning &tuning)
    : threads(nest), row(threads.takeLoop(threads.loops.size() - 1)) {
  chooseStep(countItems(formula, tuning),
             chooseRuns(formula, nest, tuning[Threshold::RowsMinSkewedRuns]));
}

namespace {
class RowKernel {
public:
  RowKernel(Launcher &launcher, const Formula &formula, const Plan &plan)
      : b(launcher.b), formula(formula), plan(plan),
        widest(formula.countLanes(kRunBytes)),
        numItems(countItems(formula, launcher.tuning)) {}

  /// `start` is at the first element of the thread's row.
  void emit(const Cursor &start) {
    Index slot = start.getNumber(formula.getNumAccesses());
    Index trip = start.getNumber(formula.getNumAccesses() + 1);
    int64_t bytes = formula.getBytes(0);
    Condition isAligned = plan.headSlots == 0;
    Index toAligned = (0 - start.getNumber(0)) % (widest * bytes) / bytes;
    Index head = select(isAligned, 0, toAligned + widest);
    Index numRuns =
        select(isAligned, plan.numRuns, (plan.row.size - head) / widest - 1);

    Index edge = slot - plan.runSlots;
    Condition isRun = edge < 0, isHead = edge < plan.headSlots;
    Index tail = head + numRuns * widest + edge - plan.headSlots;
    Index column =
        select(isRun, head + slot * plan.lanes, select(isHead, edge, tail));
    Index room = select(isRun, numRuns - slot,
                        select(isHead, head - edge, plan.row.size - tail));
    Index tripsLeft =
        select(plan.limit == 0, select(isRun, room, 1), plan.limit - trip);

    emitIf(b, room > 0, [&] {
      Cursor first = start.advance(plan.row, column);
      for (int64_t item = 0; item < numItems; ++item) {
        // An item past the end loads the first again, and stores nothing.
        exists.push_back(item == 0 ? true : plan.step.size * item < tripsLeft);
        items.push_back(
            first.advance(plan.step, select(exists.back(), item, 0)));
      }
      emitItems(select(isRun, plan.lanes, 1), widest);
    });
  }

private:
  void emitItems(const Index &lanes, int64_t most) {
    if (most == 1)
      return storeAll([&](size_t item) {
        return formula.apply(b, formula.loadSources(b, items[item]));
      });
    emitIf(
        b, lanes == most, [&] { emitRuns(most); },
        [&] { emitItems(lanes, formula.isMove() ? most / 2 : 1); });
  }

  void storeAll(function_ref<Values(size_t)> compute) {
    auto results = llvm::map_to_vector<4>(llvm::seq(items.size()), compute);
    for (size_t item = 0; item < items.size(); ++item)
      emitIf(b, exists[item],
             [&] { formula.storeOutputs(items[item], results[item]); });
  }

  Values forEachItem(function_ref<Value(const Cursor &)> emit) {
    return llvm::map_to_vector<6>(items, emit);
  }

  void emitRuns(int64_t lanes) {
    SmallVector<Values, 4> sources(items.size(),
                                   Values(formula.getNumAccesses()));
    for (unsigned access : formula.getSources())
      for (auto [item, run] : llvm::enumerate(loadRuns(access, lanes)))
        sources[item][access] = run;
    storeAll([&](size_t item) {
      return formula.applyToLanes(b, sources[item], plan.row, lanes);
    });
  }

  Values loadRuns(unsigned access, int64_t lanes) {
    auto type = VectorType::get(lanes, formula.getBits(access));
    auto loadFirst = [&](const Cursor &at) {
      return formula.loadSource(b, Located{at}, access);
    };
    Condition isFixed = plan.row.strides[access] == 0;
    if (formula.isCounter(access) || isFixed.isTrue())
      return forEachItem(loadFirst);
    if (lanes < widest)
      return forEachItem(
          [&](const Cursor &at) { return at.load(access, type); });
    auto splat = [&](const Cursor &at) -> Value {
      return vector::BroadcastOp::create(b, type, loadFirst(at));
    };
    return emitChoice(
        b, isFixed, [&] { return forEachItem(splat); },
        [&] { return loadContiguous(access, type); });
  }

  Values loadContiguous(unsigned access, VectorType type) {
    int64_t bytes = formula.getBytes(access), runBytes = widest * bytes;
    Condition isBackward = isReversed(formula, plan.row, access);
    Index toLowest = select(isBackward, bytes - runBytes, 0);
    Index skew = (items[0].getNumber(access) + toLowest) % runBytes;
    auto loadAligned = [&](const Cursor &at) {
      return at.shift(access, toLowest).load(access, type);
    };
    auto loadSkewed = [&](const Cursor &at) -> Value {
      Type word = b.getIntegerType(runBytes * 8);
      Cursor low = at.shift(access, toLowest - skew);
      Value below = low.load(access, word);
      Value above = low.shift(access, runBytes).load(access, word);
      Value bits = resize(b, toWord(b, skew * 8), word);
      return LLVM::BitcastOp::create(
          b, type, LLVM::FshrOp::create(b, above, below, bits));
    };
    Values runs = emitChoice(
        b, skew == 0, [&] { return forEachItem(loadAligned); },
        [&] { return forEachItem(loadSkewed); });

    auto reverse = [&](Value run) -> Value {
      return vector::ShuffleOp::create(
          b, run, run, llvm::to_vector(llvm::reverse(llvm::seq(widest))));
    };
    return emitChoice(
        b, isBackward, [&] { return llvm::map_to_vector<6>(runs, reverse); },
        [&] { return runs; });
  }

  ImplicitLocOpBuilder &b;
  const Formula &formula;
  const Plan &plan;
  int64_t widest, numItems;
  SmallVector<Cursor, 0> items;
  SmallVector<Condition> exists;
};
} // namespace

static Work planRows(Launcher &launcher, PieceGroup &group) {
  const Formula &formula = group.formula;
  // A plan takes some twenty words, which many jobs cannot spare.
  constexpr size_t kMaxPlannedOnHost = 16;
  bool plansOnHost = group.isArranged && group.jobs.size() <= kMaxPlannedOnHost;
  Work work = {[&launcher, &group, plansOnHost](Job &job, const Share &share) {
    std::optional<Plan> plan;
    if (plansOnHost)
      plan = Plan::unpack(job);
    group.enter(launcher.b, job);
    if (!plan)
      plan.emplace(group.formula, job.nest, launcher.tuning);
    auto emit = [&](const Cursor &start) {
      RowKernel(launcher, group.formula, *plan).emit(start);
    };
    if (plansOnHost)
      return launcher.atPoint(plan->threads, share, emit);
    // The host has only estimated the blocks.
    emitFor(
        launcher.b, share.block * kThreadsPerBlock + share.thread,
        plan->threads.countPoints(), share.numBlocks * kThreadsPerBlock,
        [&](const Index &point) { emit(launcher.seek(plan->threads, point)); });
  }};
  // A plan that a thread has made itself stays in its registers.
  work.maxRegisters = kUsualRegisters * (plansOnHost ? 1 : 2);
  int64_t pointsPerThread =
      formula.countLanes(kRunBytes) * countItems(formula, launcher.tuning);
  for (auto [given, runs] : llvm::zip_equal(group.jobs, group.conditions)) {
    Job job = given;
    if (plansOnHost)
      Plan(formula, job.nest, launcher.tuning).pack(job);
    Index threads =
        ceilDiv(job.nest.countPoints(), plansOnHost ? 1 : pointsPerThread);
    work.add(std::move(job), select(runs, countBlocks(threads), 0));
  }
  return work;
}

namespace {
struct AssembleRows : JobSchedule {
  explicit AssembleRows(Launcher &launcher) : launcher(launcher) {}

  Condition isLegal(const PieceGroup &group, const Job &) override {
    return !group.formula.hasLookups();
  }

  void emit(MutableArrayRef<PieceGroup> groups) override {
    SmallVector<Work, 0> works;
    for (PieceGroup &group : groups)
      works.push_back(planRows(launcher, group));
    launcher.launch({}, works);
  }

  Launcher &launcher;
};
} // namespace

std::unique_ptr<JobSchedule> onGPU::createAssembleRows(Launcher &launcher) {
  return std::make_unique<AssembleRows>(launcher);
}
