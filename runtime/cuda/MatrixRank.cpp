//===- MatrixRank.cpp - Ranks on a GPU ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/MatrixRank.h"

#include "cuda/RankLauncher.h"

using namespace tensorx;
using namespace tensorx::runtime;

static constexpr RankRow<RankLauncher> kRows[] = {
#define TX_CPU_RANK(...)
#define TX_GPU_RANK(id, name, ...) {name, &gpu::kRank##id},
#include "tensorx/RankSchedules.def"
};

void runtime::computeRanksOnDevice(const OwnKernels &kernels,
                                   const RankProblem &problem,
                                   bool usesFullSolver, const char *location) {
  constexpr int64_t kMaxSide = int64_t(1) << 30, kMaxEntries = int64_t(1) << 44;
  if (problem.rows > kMaxSide || problem.getNumEntries() > kMaxEntries)
    fail(TxErrorArgument, "a matrix of ", problem.rows, "x", problem.columns,
         " is past the limit of a GPU: 2^30 rows or columns, and 2^44 entries");
  RankLauncher launcher(kernels, problem, usesFullSolver, location);
  if (problem.numMatrices == 0)
    return launcher.launchFor("countRanks", problem.numResults);
  runRankSchedule(kRows, launcher, kernels.call.schedules);
}
