//===- MatrixRank.cpp - Chooses how the CPU reduces its matrices ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/MatrixRank.h"

#include "core/Context.h"
#include "cpu/Lapack.h"
#include "cpu/RankByLapack.h"
#include "cpu/SimdRanks.h"

#include <cstdlib>
#include <mutex>

using namespace tensorx;
using namespace tensorx::runtime;

/// What a thread works on should stay in its cache.
static constexpr int64_t kMaxLaneBytes = 128 << 10, kSlabBytes = 256 << 10;
/// Past this, LAPACK's blocks and threads win.
static constexpr int64_t kMaxSlabBytes = 8 << 20;

static std::pair<const LaneCode &, const SlabCode &> chooseCode() {
#ifdef __x86_64__
  // The tests set this, to run the code of older processors.
  static const char *const limit = std::getenv("TENSORX_MAX_VECTOR_BYTES");
  static const long most = limit ? std::strtol(limit, nullptr, 10) : 64;
  if (most >= 64 && __builtin_cpu_supports("avx512f"))
    return {avx512::kLanes, avx512::kSlabs};
  if (most >= 32 && __builtin_cpu_supports("avx2") &&
      __builtin_cpu_supports("fma"))
    return {avx2::kLanes, avx2::kSlabs};
#endif
  return {baseline::kLanes, baseline::kSlabs};
}

namespace {
/// Uninitialized memory that is aligned to two of any vector.
class Work {
public:
  explicit Work(int64_t bytes) : lines(new Line[bytes / sizeof(Line) + 1]) {}
  void *get() const { return lines.get(); }

private:
  struct alignas(128) Line {
    char bytes[128];
  };
  std::unique_ptr<Line[]> lines;
};

class HostRanks {
public:
  HostRanks(TxContext &context, const RankProblem &problem)
      : context(context), problem(problem), laneCode(chooseCode().first),
        slabCode(chooseCode().second), bytes(getBytes(getNumberKind(problem))),
        lanes(laneCode.vectorBytes / getRealBytes(getNumberKind(problem))),
        firstBad(problem.numMatrices) {}

  void run(bool usesFullSolver) {
    if (!usesFullSolver && suitsLanes())
      computeInLanes();
    else if (!usesFullSolver && suitsSlabs())
      computeInSlabs();
    else
      computeByLapack(usesFullSolver);
    if (firstBad == problem.numMatrices)
      return;
    requireFinite(slabCode.findLargest(problem, firstBad), firstBad);
    fail(TxErrorBackend, describeNonFiniteBand(std::to_string(firstBad)));
  }

private:
  int64_t countLaneBytes() const {
    return ((problem.rows | 1) + 2) * problem.columns * lanes * bytes;
  }

  /// Lanes pay when most of them are in use, or when a column cannot fill one.
  bool suitsLanes() const {
    return problem.rows <= kMaxLaneBytes && countLaneBytes() <= kMaxLaneBytes &&
           (problem.numMatrices * 2 >= lanes || problem.rows <= 2 * lanes);
  }

  int64_t countSlabRows() const {
    int64_t tall =
        std::max(kSlabBytes / bytes / problem.columns, 3 * problem.columns);
    int64_t runs = (std::min(problem.rows, tall) - 1) / lanes + 1;
    // An odd number of vectors spreads the columns over the cache's sets.
    return (runs | 1) * lanes;
  }
  int64_t countSlabBytes() const {
    return countSlabRows() * (problem.columns + Slab::kSpareColumns) * bytes;
  }

  bool suitsSlabs() const {
    return problem.columns <= kMaxSlabBytes &&
           countSlabBytes() <= kMaxSlabBytes;
  }

  /// What a copy would move in the time that `count` reductions take.
  int64_t weigh(int64_t count) const {
    constexpr double kOverhead = 1024;
    double steps = static_cast<double>(problem.getNumEntries()) *
                   static_cast<double>(problem.columns + 16);
    return static_cast<int64_t>(
        std::min((steps + kOverhead) * static_cast<double>(count), 1e18));
  }

  void reportBad(int64_t matrix) {
    std::scoped_lock lock(mutex);
    firstBad = std::min(firstBad, matrix);
  }

  /// Stops at a matrix that is not finite, or for which `use` returns false.
  template <typename Use>
  void forEachMatrix(int64_t begin, int64_t end, Use use) {
    for (int64_t matrix = begin; matrix < end; ++matrix) {
      uint64_t largest = slabCode.findLargest(problem, matrix);
      if (largest >= kInfinityBits || !use(matrix, largest))
        return reportBad(matrix);
    }
  }

  void computeInLanes() {
    int64_t count = problem.numMatrices;
    auto computeShare = [&](int64_t begin, int64_t end) {
      end = std::min(end * lanes, count);
      int64_t stop = laneCode.computeRanks(problem, begin * lanes, end,
                                           Work(countLaneBytes()).get());
      if (stop < end)
        reportBad(stop);
    };
    context.threads.run((count - 1) / lanes + 1, weigh(count), computeShare);
  }

  Slab makeSlab(int64_t matrix, uint64_t largest, const Work &work) const {
    return {&problem, matrix, largest, work.get(),
            static_cast<int>(countSlabRows())};
  }

  void computeInSlabs() {
    // The parts do not depend on the threads, and so neither does the rounding.
    constexpr int64_t kMaxParts = 16;
    int64_t count = problem.numMatrices, numParts = 1;
    while (numParts < kMaxParts &&
           problem.rows / numParts >= 3 * countSlabRows())
      numParts *= 2;
    if (numParts > count)
      return forEachMatrix(0, count, [&](int64_t matrix, uint64_t largest) {
        return computeInParts(matrix, largest, numParts);
      });
    context.threads.run(count, weigh(count), [&](int64_t begin, int64_t end) {
      Work work(countSlabBytes());
      forEachMatrix(begin, end, [&](int64_t matrix, uint64_t largest) {
        Slab slab = makeSlab(matrix, largest, work);
        slabCode.takeRows(slab, 0, problem.rows);
        return slabCode.writeRanks(slab);
      });
    });
  }

  /// Threads shorten ranges of the rows of one tall matrix.
  bool computeInParts(int64_t matrix, uint64_t largest, int64_t numParts) {
    std::vector<Work> works;
    std::vector<Slab> slabs;
    slabs.reserve(numParts);
    for (int64_t part = 0; part < numParts; ++part)
      slabs.push_back(
          makeSlab(matrix, largest, works.emplace_back(countSlabBytes())));
    context.threads.run(numParts, weigh(1), [&](int64_t begin, int64_t end) {
      for (int64_t part = begin; part < end; ++part) {
        int64_t share = (problem.rows - 1) / numParts + 1;
        slabCode.takeRows(slabs[part], share * part,
                          std::min(share * (part + 1), problem.rows));
        slabCode.shorten(slabs[part]);
      }
    });
    for (int64_t part = 1; part < numParts; ++part)
      slabCode.takeShortened(slabs[0], slabs[part]);
    return slabCode.writeRanks(slabs[0]);
  }

  void computeByLapack(bool usesFullSolver) {
    // On larger matrices OpenBLAS uses threads of its own.
    constexpr int64_t kMaxEntriesForThreads = 8192;
    LapackSolver::checkSize(problem.rows, problem.columns);
    int64_t count = problem.numMatrices;
    bool isSmall = problem.getNumEntries() <= kMaxEntriesForThreads;
    context.threads.run(
        count, isSmall ? weigh(count) : 0, [&](int64_t begin, int64_t end) {
          forEachMatrix(begin, end, [&](int64_t matrix, uint64_t largest) {
            return computeRanksByLapack(problem, matrix, largest,
                                        usesFullSolver);
          });
        });
    context.statistics.solverCalls += count;
  }

  TxContext &context;
  const RankProblem &problem;
  const LaneCode &laneCode;
  const SlabCode &slabCode;
  int64_t bytes, lanes;
  std::mutex mutex;
  int64_t firstBad;
};
} // namespace

void runtime::computeRanksOnHost(TxContext &context, const RankProblem &problem,
                                 bool usesFullSolver) {
  if (problem.numMatrices == 0) {
    for (int64_t result = 0; result < problem.numResults; ++result)
      storeRank<HostMemory>(problem, result, 0);
    return;
  }
  HostRanks(context, problem).run(usesFullSolver);
}
