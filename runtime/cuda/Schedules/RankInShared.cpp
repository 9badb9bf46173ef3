//===- RankInShared.cpp - A block for each matrix, in shared memory -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/RankLauncher.h"

using namespace tensorx::runtime;

static Launch getShape(RankLauncher &launcher) {
  int64_t threads = launcher.countThreads("rankInShared");
  return {std::min<int64_t>(launcher.table.numMatrices, INT32_MAX), threads,
          launcher.countSharedBytes(threads, launcher.table.source.rows)};
}

static bool isLegal(RankLauncher &launcher) {
  return getShape(launcher).sharedBytes <=
         launcher.device.getLimits().sharedBytes;
}

static bool pays(RankLauncher &launcher) {
  return launcher.table.source.rows <=
         launcher.call.thresholds[Threshold::SharedMaxSide];
}

static void run(RankLauncher &launcher) {
  launcher.launch("rankInShared", getShape(launcher));
}

const DeviceRankSchedule gpu::kRankInShared = {isLegal, pays, run};
