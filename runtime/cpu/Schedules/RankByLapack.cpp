//===- RankByLapack.cpp - LAPACK's reductions -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/LapackRanks.h"

using namespace tensorx::runtime;

static void run(HostRanks &ranks) {
  computeRanksByLapack(ranks, /*findsSpectrum=*/false);
}

const HostRankSchedule cpu::kRankByLapack = {HostRankSchedule::always,
                                             HostRankSchedule::always, run};
