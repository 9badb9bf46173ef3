//===- Schedules.h - The CPU's schedules ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_CPU_SCHEDULES_H
#define TENSORX_LIB_CODEGEN_CPU_SCHEDULES_H

#include "Codegen/CPU/Loops.h"

namespace mlir::tx::onCPU {

ArrayRef<ScheduleRow> getSchedules();

#define TX_SCHEDULE(id, Kind, ...) Kind::Creator<TaskLauncher> create##id;
#include "Codegen/CPU/Schedules.def"

} // namespace mlir::tx::onCPU

#endif // TENSORX_LIB_CODEGEN_CPU_SCHEDULES_H
