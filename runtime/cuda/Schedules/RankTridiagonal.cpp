//===- RankTridiagonal.cpp - cuSOLVER's reduction of Hermitian matrices ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Reductions.h"

using namespace tensorx::runtime;

/// `sytrd` counts entries in 32 bits.
static bool isLegal(RankLauncher &launcher) {
  return launcher.problem.isHermitian &&
         launcher.problem.getNumEntries() <= INT32_MAX &&
         canUseSolver(launcher);
}

static bool pays(RankLauncher &launcher) {
  return launcher.problem.columns >=
         launcher.call.thresholds[Threshold::TridiagonalMinSide];
}

static void reduce(RankLauncher &launcher, Solver &solver) {
  CallState &call = launcher.call;
  int64_t count = launcher.table.numMatrices;
  int64_t bandBytes = launcher.problem.columns * getRealBytes(launcher.kind);
  DeviceArray packed(call, count * launcher.problem.getNumEntries(),
                     launcher.bytes);
  DeviceArray diagonal(call, count, bandBytes), beside(call, count, bandBytes);
  forEachPacked(
      launcher, packed, [&](int64_t slot, const SolverMatrix &matrix) {
        solver.tridiagonalize(matrix, diagonal.get<char>() + slot * bandBytes,
                              beside.get<char>() + slot * bandBytes,
                              call.scratch);
      });
  launcher.table.diagonal = diagonal.getAddress();
  launcher.table.beside = beside.getAddress();
  launcher.countRanks();
}

static void run(RankLauncher &launcher) { reduceBySolver(launcher, reduce); }

const DeviceRankSchedule gpu::kRankTridiagonal = {isLegal, pays, run};
