//===- Schedules.h - The GPU's schedules ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_GPU_SCHEDULES_H
#define TENSORX_LIB_CODEGEN_GPU_SCHEDULES_H

#include "Codegen/GPU/Launcher.h"

namespace mlir::tx::onGPU {

ArrayRef<ScheduleRow> getSchedules();

#define TX_SCHEDULE(id, Kind, ...) Kind::Creator<Launcher> create##id;
#include "Codegen/GPU/Schedules.def"

} // namespace mlir::tx::onGPU

#endif // TENSORX_LIB_CODEGEN_GPU_SCHEDULES_H
