//===- MatrixRank.cpp - Ranks on the CPU ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/MatrixRank.h"

#include "cpu/HostRanks.h"

using namespace tensorx;
using namespace tensorx::runtime;

static constexpr RankRow<HostRanks> kRows[] = {
#define TX_CPU_RANK(id, name, ...) {name, &cpu::kRank##id},
#define TX_GPU_RANK(...)
#include "tensorx/RankSchedules.def"
};

void runtime::computeRanksOnHost(CallState &call, ThreadPool &threads,
                                 const RankProblem &problem,
                                 bool usesFullSolver) {
  if (problem.numMatrices == 0) {
    for (int64_t result = 0; result < problem.numResults; ++result)
      storeRank<HostMemory>(problem, result, 0);
    return;
  }
  HostRanks ranks(call, threads, problem, usesFullSolver);
  runRankSchedule(kRows, ranks, call.schedules);
  call.schedules.countKernel();
  ranks.requireAllGood();
}
