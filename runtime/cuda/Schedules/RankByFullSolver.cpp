//===- RankByFullSolver.cpp - Every value, from cuSOLVER ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/RankLauncher.h"

using namespace tensorx;
using namespace tensorx::runtime;

using Method = void (Solver::*)(const SolverBatch &, Scratch &);

namespace {
struct Outcome {
  /// The solver's `info` for each matrix.
  std::vector<int> infos;
  bool isFinite;
};
} // namespace

/// Solves the chunk, and writes its ranks.
static Outcome solve(RankLauncher &launcher, Solver &solver, Method method) {
  CallState &call = launcher.call;
  const RankProblem &problem = launcher.problem;
  int64_t count = launcher.table.numMatrices;
  DeviceArray packed(call, count * problem.getNumEntries(),
                     getBytes(launcher.kind));
  DeviceArray spectra(call, count * problem.columns, sizeof(double));
  DeviceArray infos(call, count, sizeof(int));
  launcher.pack({packed.getAddress(), problem.rows, problem.rows, false});
  (solver.*method)({problem.rows, problem.columns, count, problem.isComplex,
                    problem.isHermitian, packed.get<double>(),
                    spectra.get<double>(), infos.get<int>()},
                   call.scratch);
  ++call.statistics.solverCalls;
  launcher.table.diagonal = spectra.getAddress();
  Outcome outcome = {std::vector<int>(count),
                     launcher.attempt([&] { launcher.countRanks(); })};
  launcher.device.download(outcome.infos.data(), infos.get(),
                           count * sizeof(int));
  return outcome;
}

static void solveAlone(RankLauncher launcher, Solver &solver, int64_t slot) {
  RankTable &table = launcher.table;
  table.firstMatrix += slot;
  table.numMatrices = 1;
  table.largest = table.largest + slot;
  Outcome outcome = solve(launcher, solver, &Solver::solveByQR);
  if (int info = outcome.infos.front())
    fail(TxErrorBackend, "cuSOLVER failed on matrix ", table.firstMatrix,
         " with info ", info);
  if (!outcome.isFinite)
    fail(TxErrorBackend,
         describeNonFiniteBand(std::to_string(table.firstMatrix)));
}

static bool pays(RankLauncher &launcher) { return launcher.usesFullSolver; }

static void run(RankLauncher &given) {
  RankProblem inDoubles = given.problem;
  inDoubles.needsDouble = true;
  RankLauncher launcher(given.kernels, inDoubles, /*usesFullSolver=*/true,
                        given.location);
  launcher.device.requireUncaptured("the full rank solver");
  SharedDevice::SolverLoan solver = launcher.device.lendSolver();
  bool isSmall = launcher.problem.rows <= Solver::kMaxJacobiSide;
  const RankTable &table = launcher.table;
  launcher.forEachChunk(INT64_MAX, [&] {
    std::vector<uint64_t> largest(table.numMatrices);
    launcher.device.download(largest.data(),
                             reinterpret_cast<void *>(table.largest.address),
                             largest.size() * sizeof(uint64_t));
    for (int64_t slot = 0; slot < table.numMatrices; ++slot)
      requireFinite(largest[slot], table.firstMatrix + slot);

    Outcome batched = {};
    if (isSmall)
      batched = solve(launcher, *solver, &Solver::solveByJacobi);
    // Jacobi sweeps may fail where QR iteration does not.
    for (int64_t slot = 0; slot < table.numMatrices; ++slot)
      if (!batched.isFinite || batched.infos[slot] != 0)
        solveAlone(launcher, *solver, slot);
  });
}

const DeviceRankSchedule gpu::kRankByFullSolver = {DeviceRankSchedule::always,
                                                   pays, run};
