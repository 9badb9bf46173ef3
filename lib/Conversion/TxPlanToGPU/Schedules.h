//===- Schedules.h - The ways to run an op on a GPU -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_TXPLANTOGPU_SCHEDULES_H
#define TENSORX_LIB_CONVERSION_TXPLANTOGPU_SCHEDULES_H

// Each `try` or `launch` that gives a condition runs the work only where that
// holds, which may be decided at run time.

#include "Common/PieceGroup.h"
#include "Common/Scatter.h"
#include "Common/Steps.h"
#include "TxPlanToGPU/Launcher.h"

namespace mlir::tx {

void lowerOnDevice(Launcher &launcher, const Step &step);

//===----------------------------------------------------------------------===//
// Assemble
//===----------------------------------------------------------------------===//

/// Serves any job. `skips` tells for each whether another schedule has it.
Work scheduleRows(Launcher &launcher, PieceGroup &group,
                  ArrayRef<Condition> skips);
/// Takes the jobs that transpose, and tells which they are.
SmallVector<Condition> tryTiles(Launcher &launcher, PieceGroup &group);
/// Takes a concat of narrow pieces.
Condition tryWeave(Launcher &launcher, txplan::AssembleOp op);

//===----------------------------------------------------------------------===//
// Scatter
//===----------------------------------------------------------------------===//

/// Walking a line this short costs less than further passes over all updates.
inline constexpr int64_t kShortLine = 32;
/// This many lines keep a GPU busy.
inline constexpr int64_t kManyLines = 65536;

/// Each of these calls `emitOtherwise` for the scatters that it does not suit.
void scatterByGroup(Launcher &launcher, const Scatter &scatter,
                    function_ref<void()> emitOtherwise);
void scatterInBlocks(Launcher &launcher, const Scatter &scatter,
                     function_ref<void()> emitOtherwise);

/// Whether `scatterInBlocks` takes a reduction in any order.
Condition suitsBlocks(Launcher &launcher, const Scatter &scatter);

/// Serves any scatter.
void scatterByUpdate(Launcher &launcher, const Scatter &scatter);

/// Whether one kernel can do both the copy and the scatter of `step`.
Condition canScatterWhileCopying(ImplicitLocOpBuilder &b, const Step &step);
void scatterWhileCopying(Launcher &launcher, const Scatter &scatter,
                         txplan::AssembleOp copy);

/// Calls `emit` on a copy of `scatter` that takes a run of lanes at a time
/// where it can, and on a plain copy elsewhere.
void withWidestRuns(ImplicitLocOpBuilder &b, const Scatter &scatter,
                    function_ref<void(Scatter &)> emit);

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_TXPLANTOGPU_SCHEDULES_H
