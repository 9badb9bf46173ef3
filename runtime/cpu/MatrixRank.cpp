//===- MatrixRank.cpp - matrix_rank on LAPACK -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/MatrixRank.h"

#include "core/Context.h"
#include "cpu/Lapack.h"

using namespace tensorx;
using namespace tensorx::runtime;

/// On larger matrices OpenBLAS uses threads of its own.
static constexpr int64_t kMaxEntriesForBatchThreads = 8192;

namespace {
struct HostMemory {
  template <typename T>
  static T *at(uint64_t address) {
    return reinterpret_cast<T *>(address);
  }
};
} // namespace

static uint64_t findLargest(const RankProblem &problem, int64_t matrix) {
  uint64_t address = getMatrixAddress(problem, matrix), largest = 0;
  for (int64_t row = 0; row < problem.rows; ++row)
    for (int64_t column = 0; column < problem.columns; ++column)
      largest = std::max(largest, getMagnitudeBits(readEntry<HostMemory>(
                                      problem, address, row, column)));
  return largest;
}

static void solveRange(const RankProblem &problem, int64_t begin, int64_t end,
                       const uint64_t *largest, double *spectra) {
  std::vector<double> packed(problem.getPackedSize());
  LapackSolver solver(problem.rows, problem.columns, problem.isComplex,
                      problem.isHermitian);
  for (int64_t matrix = begin; matrix < end; ++matrix) {
    uint64_t address = getMatrixAddress(problem, matrix);
    for (int64_t column = 0; column < problem.columns; ++column)
      for (int64_t row = 0; row < problem.rows; ++row)
        packEntry<HostMemory>(problem, address, row, column, largest[matrix],
                              reinterpret_cast<uint64_t>(packed.data()));
    if (int info =
            solver.solve(packed.data(), spectra + matrix * problem.columns))
      fail(TxErrorBackend, "LAPACK failed on matrix ", matrix, " with info ",
           info);
  }
}

void runtime::computeRanksOnHost(TxContext &context,
                                 const RankProblem &problem) {
  int64_t count = problem.numMatrices, entries = problem.getNumEntries();
  LapackSolver::checkSize(problem.rows, problem.columns);
  ScratchArray<uint64_t> largest(context.scratch, TxMemoryHost, count);
  ScratchArray<double> spectra(context.scratch, TxMemoryHost,
                               count * problem.columns);
  if (count > 0) {
    context.threads.run(
        count, count * entries, [&](int64_t begin, int64_t end) {
          for (int64_t matrix = begin; matrix < end; ++matrix)
            largest.get()[matrix] = findLargest(problem, matrix);
        });
    requireFinite(largest.get(), count);
    // A solver spends about as long on an entry as a copy does on this much.
    constexpr int64_t kBytesPerEntry = 512;
    int64_t weight =
        entries > kMaxEntriesForBatchThreads
            ? 0
            : std::min<int64_t>(count * entries, INT32_MAX) * kBytesPerEntry;
    context.threads.run(count, weight, [&](int64_t begin, int64_t end) {
      solveRange(problem, begin, end, largest.get(), spectra.get());
    });
    context.statistics.solverCalls += count;
  }
  for (int64_t result = 0; result < problem.numResults; ++result)
    countRank<HostMemory>(problem, result,
                          reinterpret_cast<uint64_t>(spectra.get()),
                          reinterpret_cast<uint64_t>(largest.get()));
}
