//===- RankBySolver.cpp - Ranks from cuSOLVER's whole spectra -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/RankLauncher.h"

using namespace tensorx;
using namespace tensorx::runtime;

using Method = void (Solver::*)(const SolverBatch &, Scratch &);

/// Solves the chunk, writes its ranks, and returns each matrix's `info`.
static std::vector<int> solve(RankLauncher &launcher, Method method) {
  TxContext &context = launcher.context;
  const RankProblem &problem = launcher.problem;
  int64_t count = launcher.table.numMatrices;
  DeviceArray packed(context, count * problem.getNumEntries(),
                     getBytes(launcher.kind));
  DeviceArray spectra(context, count * problem.columns, sizeof(double));
  DeviceArray infos(context, count, sizeof(int));
  launcher.pack({packed.getAddress(), problem.rows, problem.rows, false});
  (launcher.device.getSolver().*
   method)({problem.rows, problem.columns, count, problem.isComplex,
            problem.isHermitian, packed.get<double>(), spectra.get<double>(),
            infos.get<int>()},
           context.scratch);
  ++context.statistics.solverCalls;
  launcher.table.diagonal = spectra.getAddress();
  launcher.countRanks();
  std::vector<int> result(count);
  launcher.device.download(result.data(), infos.get(), count * sizeof(int));
  return result;
}

static void solveAlone(RankLauncher launcher, int64_t slot) {
  RankTable &table = launcher.table;
  table.firstMatrix += slot;
  table.numMatrices = 1;
  table.largest = table.largest + slot;
  if (int info = solve(launcher, &Solver::solveByQR).front())
    fail(TxErrorBackend, "cuSOLVER failed on matrix ", table.firstMatrix,
         " with info ", info);
}

void runtime::computeRanksBySolver(RankLauncher &launcher) {
  bool isSmall = launcher.problem.rows <= Solver::kMaxJacobiSide;
  const RankTable &table = launcher.table;
  launcher.forEachChunk(INT64_MAX, [&] {
    std::vector<uint64_t> largest(table.numMatrices);
    launcher.device.download(largest.data(),
                             reinterpret_cast<void *>(table.largest.address),
                             largest.size() * sizeof(uint64_t));
    for (int64_t slot = 0; slot < table.numMatrices; ++slot)
      requireFinite(largest[slot], table.firstMatrix + slot);

    std::vector<int> infos;
    if (isSmall)
      infos = solve(launcher, &Solver::solveByJacobi);
    // Jacobi sweeps may not converge where QR iteration does.
    for (int64_t slot = 0; slot < table.numMatrices; ++slot)
      if (!isSmall || infos[slot] != 0)
        solveAlone(launcher, slot);
  });
}
