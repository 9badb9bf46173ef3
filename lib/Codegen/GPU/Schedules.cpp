//===- Schedules.cpp - The GPU's schedules --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/GPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

ArrayRef<ScheduleRow> onGPU::getSchedules() {
  static constexpr ScheduleRow kRows[] = {
#define TX_SCHEDULE(id, Kind, name, description)                               \
  {name, description, Kind::adapt<Launcher, create##id>},
#include "Codegen/GPU/Schedules.def"
  };
  return kRows;
}
