//===- RankInSteps.cpp - A launch for each reflection ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Reductions.h"

using namespace tensorx::runtime;

static void run(RankLauncher &launcher) {
  launcher.forEachChunk([&] { reduceInSteps(launcher); });
}

const DeviceRankSchedule gpu::kRankInSteps = {DeviceRankSchedule::always,
                                              DeviceRankSchedule::always, run};
