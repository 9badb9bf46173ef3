//===- HostRanks.h - What the CPU's rank schedules share ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_HOSTRANKS_H
#define TENSORX_RUNTIME_CPU_HOSTRANKS_H

#include "core/CallState.h"
#include "core/RankProblem.h"
#include "core/RankSchedule.h"
#include "cpu/SimdRanks.h"
#include "cpu/ThreadPool.h"

#include <mutex>

namespace tensorx::runtime {

/// Uninitialized memory that is aligned to two of any vector.
class VectorMemory {
public:
  /// The vector code indexes it with `int`.
  static constexpr int64_t kMaxBytes = int64_t(1) << 30;

  explicit VectorMemory(int64_t bytes)
      : lines(new Line[bytes / sizeof(Line) + 1]) {}
  void *get() const { return lines.get(); }

private:
  struct alignas(128) Line {
    char bytes[128];
  };
  std::unique_ptr<Line[]> lines;
};

/// The ranks of one op.
class HostRanks {
public:
  HostRanks(CallState &call, ThreadPool &threads, const RankProblem &problem,
            bool usesFullSolver);

  /// What a copy would move in the time that `count` reductions take.
  int64_t weigh(int64_t count) const;

  /// Any thread may report a matrix that is, or has become, not finite.
  void reportBad(int64_t matrix);
  /// Throws for the first of those.
  void requireAllGood() const;

  /// Stops at a matrix that is not finite, or for which `use` returns false.
  template <typename Use>
  void forEachMatrix(int64_t begin, int64_t end, Use use) {
    for (int64_t matrix = begin; matrix < end; ++matrix) {
      uint64_t largest = slabCode.findLargest(problem, matrix);
      if (largest >= kInfinityBits || !use(matrix, largest))
        return reportBad(matrix);
    }
  }

  CallState &call;
  ThreadPool &threads;
  RankProblem problem;
  const bool usesFullSolver;
  const LaneCode &laneCode;
  const SlabCode &slabCode;
  /// Of a number, and of a vector.
  const int64_t bytes, lanes;

private:
  std::mutex mutex;
  int64_t firstBad;
};

using HostRankSchedule = RankSchedule<HostRanks>;

namespace cpu {
#define TX_CPU_RANK(id, ...) extern const HostRankSchedule kRank##id;
#define TX_GPU_RANK(...)
#include "tensorx/RankSchedules.def"
} // namespace cpu

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CPU_HOSTRANKS_H
