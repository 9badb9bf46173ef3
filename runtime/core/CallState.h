//===- CallState.h - What the work of a call has on any target ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_CALLSTATE_H
#define TENSORX_RUNTIME_CORE_CALLSTATE_H

#include "core/ScheduleLog.h"
#include "core/Scratch.h"
#include "core/Thresholds.h"

namespace tensorx::runtime {

struct CallState {
  explicit CallState(MemorySource &memory) : scratch(memory, statistics) {}

  void startCall() {
    thresholds = {};
    schedules.startCall();
  }
  void countKernel() {
    ++statistics.kernels;
    schedules.countKernel();
  }

  TxStatistics statistics = {};
  Thresholds thresholds;
  ScheduleLog schedules;
  Scratch scratch;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_CALLSTATE_H
