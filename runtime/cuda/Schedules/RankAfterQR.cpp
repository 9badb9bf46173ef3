//===- RankAfterQR.cpp - cuSOLVER's QR, and then a square -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Reductions.h"

using namespace tensorx::runtime;

static bool isLegal(RankLauncher &launcher) {
  return !launcher.problem.isHermitian && canUseSolver(launcher);
}

static bool pays(RankLauncher &launcher) {
  return launcher.problem.rows >=
         launcher.problem.columns *
             launcher.call.thresholds[Threshold::QRMinAspect];
}

static void reduce(RankLauncher &launcher, Solver &solver) {
  const RankProblem &problem = launcher.problem;
  DeviceArray packed(launcher.call,
                     launcher.table.numMatrices * problem.getNumEntries(),
                     launcher.bytes);
  forEachPacked(launcher, packed, [&](int64_t, const SolverMatrix &matrix) {
    solver.triangularize(matrix, launcher.call.scratch);
  });
  launcher.table.source = {packed.getAddress(), problem.columns, problem.rows,
                           true};
  reduceShortened(launcher);
}

static void run(RankLauncher &launcher) { reduceBySolver(launcher, reduce); }

const DeviceRankSchedule gpu::kRankAfterQR = {isLegal, pays, run};
