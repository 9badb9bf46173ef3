//===- Gathers.h - What the gather schedules share --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_GPU_GATHERS_H
#define TENSORX_LIB_CODEGEN_GPU_GATHERS_H

#include "Codegen/GPU/Launcher.h"

namespace mlir::tx {

/// The points of a thread lie a block apart, so that a warp's accesses
/// coalesce. It loads for all before it stores, to keep memory busy.
class GatherBatch {
public:
  /// How many points a thread takes, within its registers and a bound on code.
  static int64_t getSize(const Formula &formula, int64_t lanes);

  /// For the points of `nest` from `first` on, and below `end`.
  GatherBatch(Launcher &launcher, const Formula &formula, const LoopNest &nest,
              const Index &first, const Index &end, int64_t lanes);

  /// `load` gives a source of the point at a position.
  void emit(
      const Loop &row,
      function_ref<Value(const Index &, const Located &, unsigned)> load) const;

private:
  ImplicitLocOpBuilder &b;
  const Formula &formula;
  int64_t lanes;
  /// A point past the end stands for the last, and stores nothing.
  Shape positions;
  SmallVector<Condition> exists;
  SmallVector<Located, 0> points;
};

/// Each point of a batch divides to find its place, which takes more registers
/// where the divisors are not constants.
int32_t countRegisters(const PieceGroup &group);

/// Runs the jobs of `group` from global memory. With `lanes`, rows are aligned
/// runs of that many elements, which share their indices.
Work planGather(Launcher &launcher, PieceGroup &group, int64_t lanes);

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_GPU_GATHERS_H
