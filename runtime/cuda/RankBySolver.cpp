//===- MatrixRank.cpp - matrix_rank on cuSOLVER ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/MatrixRank.h"

#include "core/Context.h"
#include "cuda/RankKernels.h"

#include <algorithm>

using namespace tensorx;
using namespace tensorx::runtime;

/// Bounds the work memory of a batch, and keeps its sizes within 32 bits.
static constexpr int64_t kMaxJacobiBatch = 8192;

namespace {
class DeviceRanks {
public:
  DeviceRanks(TxContext &context, const RankProblem &problem)
      : context(context), device(context.getDevice()), problem(problem),
        largest(context.scratch, TxMemoryDevice, problem.numMatrices),
        spectra(context.scratch, TxMemoryDevice,
                problem.numMatrices * problem.columns) {
    table.problem = problem;
    table.largest = reinterpret_cast<uint64_t>(largest.get());
    table.spectra = reinterpret_cast<uint64_t>(spectra.get());
  }

  void run() {
    if (problem.numMatrices > 0) {
      scanEntries();
      bool isSmall = problem.rows <= Solver::kMaxJacobiSide;
      int64_t chunk = isSmall ? kMaxJacobiBatch : 1;
      for (int64_t first = 0; first < problem.numMatrices; first += chunk) {
        if (isSmall)
          solveSmall(first, std::min(chunk, problem.numMatrices - first));
        else
          solveAlone(first);
      }
    }
    launch("countRanks", problem.numResults);
  }

private:
  void launch(const char *kernel, int64_t count) {
    constexpr int64_t kThreads = 256, kMaxBlocks = 8192;
    context.launch(
        kRankKernels, kernel,
        {std::min((count + kThreads - 1) / kThreads, kMaxBlocks), kThreads},
        &table);
  }

  void scanEntries() {
    std::vector<uint64_t> magnitudes(problem.numMatrices);
    size_t bytes = magnitudes.size() * sizeof(uint64_t);
    device.zero(largest.get(), bytes);
    launch("findLargestEntries", problem.numMatrices * problem.getNumEntries());
    device.download(magnitudes.data(), largest.get(), bytes);
    requireFinite(magnitudes.data(), problem.numMatrices);
  }

  /// Returns each matrix's `info`.
  std::vector<int> solve(int64_t first, int64_t count,
                         void (Solver::*method)(const SolverBatch &,
                                                Scratch &)) {
    ScratchArray<double> packed(context.scratch, TxMemoryDevice,
                                count * problem.getPackedSize());
    ScratchArray<int> infos(context.scratch, TxMemoryDevice, count);
    table.packed = reinterpret_cast<uint64_t>(packed.get());
    table.firstMatrix = first;
    table.numPacked = count;
    launch("packMatrices", count * problem.getNumEntries());
    (device.getSolver().*
     method)({problem.rows, problem.columns, count, problem.isComplex,
              problem.isHermitian, packed.get(),
              spectra.get() + first * problem.columns, infos.get()},
             context.scratch);
    ++context.statistics.solverCalls;
    std::vector<int> result(count);
    device.download(result.data(), infos.get(), count * sizeof(int));
    return result;
  }

  void solveSmall(int64_t first, int64_t count) {
    std::vector<int> infos = solve(first, count, &Solver::solveByJacobi);
    // Jacobi sweeps may not converge where QR iteration does.
    for (int64_t position = 0; position < count; ++position)
      if (infos[position] != 0)
        solveAlone(first + position);
  }

  void solveAlone(int64_t matrix) {
    if (int info = solve(matrix, 1, &Solver::solveByQR).front())
      fail(TxErrorBackend, "cuSOLVER failed on matrix ", matrix, " with info ",
           info);
  }

  TxContext &context;
  Device &device;
  const RankProblem &problem;
  ScratchArray<uint64_t> largest;
  ScratchArray<double> spectra;
  RankTable table = {};
};
} // namespace

void runtime::computeRanksOnDevice(TxContext &context,
                                   const RankProblem &problem) {
  DeviceRanks(context, problem).run();
}
