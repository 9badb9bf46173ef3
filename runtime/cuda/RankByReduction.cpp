//===- RankByReduction.cpp - Chooses how a GPU reduces its matrices -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/RankLauncher.h"

#include <algorithm>

using namespace tensorx;
using namespace tensorx::runtime;

/// A batch is taken in chunks whose packed copies stay within this.
static constexpr int64_t kWorkBytes = int64_t(256) << 20;
static constexpr int64_t kSlabThreads = 256;

namespace {
class Reducer {
public:
  explicit Reducer(RankLauncher &launcher)
      : launcher(launcher), context(launcher.context), table(launcher.table),
        problem(launcher.problem), limits(launcher.device.getLimits()),
        columns(problem.columns), bytes(getBytes(launcher.kind)) {}

  void run() {
    if (problem.rows <= 4)
      return launcher.launchFor("rankOf4", problem.numMatrices);
    if (problem.rows <= 8 && !problem.isComplex)
      return launcher.launchFor("rankOf8", problem.numMatrices);
    if (fitsInShared(problem.rows))
      return reduceInShared();
    bool hasSlabs = isTall() && countSlabRows() > 0;
    if (!hasSlabs && suitsBlocks())
      return reduceInGlobal();
    launcher.forEachChunk(kWorkBytes / bytes / problem.getNumEntries(), [&] {
      if (hasSlabs)
        return shortenBySlabs();
      if (!reduceBySolver())
        reduceInSteps();
    });
  }

private:
  bool isTall() const { return table.source.rows >= 2 * columns; }

  /// Enough threads for a row each, and for about 16 entries each.
  int64_t countThreads(const char *kernel, int64_t rows) const {
    constexpr int64_t kEntriesPerThread = 16;
    int64_t threads = kWarpSize, most = launcher.getMaxThreads(kernel);
    // A large batch fills the GPU without splitting lines, which costs
    // barriers.
    bool isCrowded =
        table.numMatrices >= 8 * limits.numProcessors && rows <= 64;
    while (threads < most &&
           (threads < rows ||
            (!isCrowded && threads * kEntriesPerThread < rows * columns)))
      threads *= 2;
    return threads;
  }

  /// With `rows` of 0, the matrix is not in shared memory.
  int64_t countSharedBytes(int64_t threads, int64_t rows) const {
    return threads * RankTable::kPartialsPerNumber * bytes + 2 * columns * 8 +
           (rows ? (rows | 1) * columns * bytes : 0);
  }

  bool fitsInShared(int64_t rows) const {
    return countSharedBytes(countThreads("rankInShared", rows), rows) <=
           limits.sharedBytes;
  }

  /// 0 unless a slab in shared memory is at least twice as tall as it is wide.
  int64_t countSlabRows() const {
    constexpr int64_t kAspect = 4, kMinRows = 512;
    int64_t room = limits.sharedBytes - countSharedBytes(kSlabThreads, 0);
    int64_t rows = std::min(room / (columns * bytes) - 1,
                            columns >= 32 ? kAspect * columns : kMinRows);
    return rows >= 2 * columns ? rows : 0;
  }

  /// Whether a block for each matrix should beat a launch for each reflection.
  /// The first is bound by what one processor can read from the cache, and the
  /// second by launches and by the whole cache.
  bool suitsBlocks() const {
    constexpr double kProcessorRate = 80e9, kCacheRate = 2e12,
                     kLaunchTime = 4e-6;
    if (countSharedBytes(launcher.getMaxThreads("rankInGlobal"), 0) >
        limits.sharedBytes)
      return false;
    auto side = static_cast<double>(columns);
    double traffic = static_cast<double>(bytes) * side * side *
                     (3 * static_cast<double>(table.source.rows) - side);
    int64_t rounds = (table.numMatrices - 1) / limits.numProcessors + 1;
    return static_cast<double>(rounds) * traffic / kProcessorRate <
           2 * side * kLaunchTime +
               static_cast<double>(table.numMatrices) * traffic / kCacheRate;
  }

  /// cuSOLVER moves half the data, but takes one matrix at a time.
  bool suitsTridiagonal() const {
    constexpr int64_t kMinSide = 1024, kMaxSide = 46340;
    return problem.isHermitian && columns >= kMinSide && columns <= kMaxSide;
  }

  void reduceInShared() {
    int64_t rows = table.source.rows,
            threads = countThreads("rankInShared", rows);
    launcher.launch("rankInShared",
                    {std::min<int64_t>(table.numMatrices, INT32_MAX), threads,
                     countSharedBytes(threads, rows)});
  }

  void reduceInGlobal() {
    int64_t rows = table.source.rows,
            threads = countThreads("rankInGlobal", rows);
    int64_t blocks = std::min({table.numMatrices, limits.numProcessors,
                               kWorkBytes / bytes / (rows * columns) + 1});
    DeviceArray work(context, blocks * rows * columns, bytes);
    table.dest = {work.getAddress(), rows, rows, false};
    launcher.launch("rankInGlobal",
                    {blocks, threads, countSharedBytes(threads, 0)});
  }

  /// The triangles of a matrix's slabs, stacked, have its singular values.
  void shortenBySlabs() {
    int64_t slabRows = countSlabRows();
    int64_t numSlabs = (table.source.rows - 1) / slabRows + 1;
    int64_t rows = numSlabs * columns;
    DeviceArray stack(context, table.numMatrices * rows * columns, bytes);
    table.dest = {stack.getAddress(), rows, rows, false};
    table.slabRows = static_cast<int>(slabRows);
    launcher.launchOnEach("shortenSlabs", numSlabs, kSlabThreads,
                          countSharedBytes(kSlabThreads, slabRows));
    table.source = table.dest;
    numSlabs == 1 || (rows <= slabRows && fitsInShared(rows))
        ? reduceShortened()
        : shortenBySlabs();
  }

  /// Returns false where our own kernels must do it: if cuSOLVER does not suit,
  /// is not installed, or has made a NaN of a finite matrix. Finding that out
  /// takes a wait, which a graph cannot hold.
  bool reduceBySolver() {
    if (!(isTall() || suitsTridiagonal()) || launcher.device.isCapturing())
      return false;
    SharedDevice::SolverLoan solver;
    try {
      solver = launcher.device.lendSolver();
    } catch (const Error &error) {
      if (error.getStatus() != TxErrorUnavailable)
        throw;
      return false;
    }
    return launcher.attempt([&] {
      isTall() ? shortenBySolver(*solver) : tridiagonalizeBySolver(*solver);
    });
  }

  template <typename Reduce>
  void forEachPacked(const DeviceArray &packed, Reduce reduce) {
    launcher.pack({packed.getAddress(), problem.rows, problem.rows, false});
    for (int64_t slot = 0; slot < table.numMatrices; ++slot)
      reduce(slot, SolverMatrix{launcher.kind,
                                packed.get<char>() +
                                    slot * problem.getNumEntries() * bytes,
                                problem.rows, columns});
    context.statistics.solverCalls += table.numMatrices;
  }

  void shortenBySolver(Solver &solver) {
    DeviceArray packed(context, table.numMatrices * problem.getNumEntries(),
                       bytes);
    forEachPacked(packed, [&](int64_t, const SolverMatrix &matrix) {
      solver.triangularize(matrix, context.scratch);
    });
    table.source = {packed.getAddress(), columns, problem.rows, true};
    reduceShortened();
  }

  void reduceShortened() {
    if (fitsInShared(table.source.rows))
      return reduceInShared();
    suitsBlocks() ? reduceInGlobal() : reduceInSteps();
  }

  void tridiagonalizeBySolver(Solver &solver) {
    int64_t count = table.numMatrices,
            bandBytes = columns * getRealBytes(launcher.kind);
    DeviceArray packed(context, count * problem.getNumEntries(), bytes);
    DeviceArray diagonal(context, count, bandBytes),
        beside(context, count, bandBytes);
    forEachPacked(packed, [&](int64_t slot, const SolverMatrix &matrix) {
      solver.tridiagonalize(matrix, diagonal.get<char>() + slot * bandBytes,
                            beside.get<char>() + slot * bandBytes,
                            context.scratch);
    });
    table.diagonal = diagonal.getAddress();
    table.beside = beside.getAddress();
    launcher.countRanks();
  }

  void reduceInSteps() {
    constexpr int64_t kRowThreads = 512;
    int64_t rowThreads =
        std::min(kRowThreads, launcher.getMaxThreads("reflectRows"));
    int64_t rows = table.source.rows;
    DeviceArray packed(context, table.numMatrices * rows * columns, bytes);
    DeviceArray band(context, table.numMatrices * 2 * columns, sizeof(double));
    launcher.pack({packed.getAddress(), rows, rows, false});
    table.bidiagonal = band.getAddress();
    auto countBlocks = [&](int64_t side, int64_t share) {
      return std::max<int64_t>((side - table.step - 1 + share - 1) / share, 1);
    };
    for (table.step = 0; table.step < columns; ++table.step) {
      launcher.launchOnEach("reflectColumns",
                            countBlocks(columns, RankTable::kColumnsPerBlock),
                            RankTable::kColumnsPerBlock * kWarpSize);
      if (table.step + 1 < columns)
        launcher.launchOnEach(
            "reflectRows", countBlocks(rows, RankTable::kRowsPerBlock),
            rowThreads, rowThreads * RankTable::kPartialsPerNumber * bytes);
    }
    launcher.countRanks();
  }

  RankLauncher &launcher;
  TxContext &context;
  RankTable &table;
  const RankProblem &problem;
  SharedDevice::Limits limits;
  int64_t columns, bytes;
};
} // namespace

void runtime::computeRanksByReduction(RankLauncher &launcher) {
  Reducer(launcher).run();
}
