//===- Selector.h - Chooses among the schedules of a target ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_HOST_SELECTOR_H
#define TENSORX_LIB_CODEGEN_HOST_SELECTOR_H

#include "Codegen/Host/Schedule.h"

namespace mlir::tx {

/// The category of the remarks that tell which schedule was chosen.
inline constexpr StringLiteral kScheduleRemarks = "tx-schedule";

/// The schedules of `txplan.scan`, which the runtime has.
inline constexpr StringLiteral kCpuMaskScan = "cpu.mask.scan",
                               kGpuMaskScan = "gpu.mask.scan";

/// Replaces the ops that write to `memory`. Each piece of work gets the forced
/// row where that is legal, and else the first that is legal and pays. Some
/// row must do both for every job, and for every scatter.
LogicalResult selectSchedules(Emitter &emitter, txplan::Memory memory,
                              ArrayRef<ScheduleRow> table);

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_HOST_SELECTOR_H
