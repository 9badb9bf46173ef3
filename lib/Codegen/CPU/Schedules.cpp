//===- Schedules.cpp - The CPU's schedules --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/CPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

ArrayRef<ScheduleRow> onCPU::getSchedules() {
  static constexpr ScheduleRow kRows[] = {
#define TX_SCHEDULE(id, Kind, name, description)                               \
  {name, description, Kind::adapt<TaskLauncher, create##id>},
#include "Codegen/CPU/Schedules.def"
  };
  return kRows;
}
