//===- Schedules.h - The CPU's schedules ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_TXPLANTOCPU_SCHEDULES_H
#define TENSORX_LIB_CONVERSION_TXPLANTOCPU_SCHEDULES_H

#include "Common/PieceGroup.h"
#include "Common/Scatter.h"
#include "Common/Steps.h"
#include "TxPlanToCPU/Loops.h"

namespace mlir::tx {

/// Runs a concat of a few tiny rows as shuffles, and tells whether it did.
Condition tryInterleave(Dispatcher &dispatcher, txplan::AssembleOp op);

/// Runs the jobs that transpose, and leaves them in `group` with no points.
void takeTransposes(Dispatcher &dispatcher, PieceGroup &group);

/// Runs any jobs, row by row.
void runRows(Dispatcher &dispatcher, PieceGroup &group);

/// The size of a scatter, on the host.
struct ScatterLoad {
  ScatterLoad(Dispatcher &dispatcher, const Scatter &scatter);

  Index numLines;
  /// The updates of one line.
  Index length;
  /// What all updates touch, and how many threads that is worth.
  Index bytes, numThreads;
};

/// Each of these runs the scatter if it suits, and else emits `otherwise`.
void scatterIntoBins(Dispatcher &dispatcher, const Scatter &scatter,
                     const ScatterLoad &load, function_ref<void()> otherwise);
void scatterBySlot(Dispatcher &dispatcher, const Scatter &scatter,
                   const ScatterLoad &load, function_ref<void()> otherwise);

/// The copy that `scatterByLine` should make, which `holds` only if it should.
LineCopy findCopyByLine(ImplicitLocOpBuilder &b, const Step &step);
/// Runs any scatter.
void scatterByLine(Dispatcher &dispatcher, Scatter scatter,
                   const ScatterLoad &load, const LineCopy &copy);

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_TXPLANTOCPU_SCHEDULES_H
