//===- Reductions.cpp - Steps that several rank schedules take ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Reductions.h"

using namespace tensorx;
using namespace tensorx::runtime;

void runtime::reduceInSteps(RankLauncher &launcher) {
  RankTable &table = launcher.table;
  int64_t columns = launcher.problem.columns, bytes = launcher.bytes;
  constexpr int64_t kRowThreads = 512;
  int64_t rowThreads =
      std::min(kRowThreads, launcher.getMaxThreads("reflectRows"));
  int64_t rows = table.source.rows;
  DeviceArray packed(launcher.call, table.numMatrices * rows * columns, bytes);
  DeviceArray band(launcher.call, table.numMatrices * 2 * columns,
                   sizeof(double));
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

void runtime::reduceShortened(RankLauncher &launcher) {
  for (const DeviceRankSchedule *each :
       {&gpu::kRankInShared, &gpu::kRankInGlobal})
    if (each->suits(launcher))
      return each->run(launcher);
  reduceInSteps(launcher);
}

bool runtime::canUseSolver(RankLauncher &launcher) {
  if (launcher.device.isCapturing())
    return false;
  try {
    launcher.device.lendSolver();
    return true;
  } catch (const Error &error) {
    if (error.getStatus() != TxErrorUnavailable)
      throw;
    return false;
  }
}

void runtime::reduceBySolver(RankLauncher &launcher,
                             void (*reduce)(RankLauncher &, Solver &)) {
  SharedDevice::SolverLoan solver = launcher.device.lendSolver();
  launcher.forEachChunk([&] {
    if (!launcher.attempt([&] { reduce(launcher, *solver); }))
      reduceInSteps(launcher);
  });
}

void runtime::forEachPacked(
    RankLauncher &launcher, const DeviceArray &packed,
    const std::function<void(int64_t, const SolverMatrix &)> &solve) {
  const RankProblem &problem = launcher.problem;
  int64_t pitch = problem.getNumEntries() * launcher.bytes;
  launcher.pack({packed.getAddress(), problem.rows, problem.rows, false});
  for (int64_t slot = 0; slot < launcher.table.numMatrices; ++slot)
    solve(slot, {launcher.kind, packed.get<char>() + slot * pitch, problem.rows,
                 problem.columns});
  launcher.call.statistics.solverCalls += launcher.table.numMatrices;
}
