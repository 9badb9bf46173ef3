//===- RankByFullSolver.cpp - Every value, from LAPACK --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/LapackRanks.h"

using namespace tensorx::runtime;

static bool pays(HostRanks &ranks) { return ranks.usesFullSolver; }

static void run(HostRanks &ranks) {
  ranks.problem.needsDouble = true;
  computeRanksByLapack(ranks, /*findsSpectrum=*/true);
}

const HostRankSchedule cpu::kRankByFullSolver = {HostRankSchedule::always, pays,
                                                 run};
