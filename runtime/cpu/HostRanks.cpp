//===- HostRanks.cpp - What the CPU's rank schedules share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/HostRanks.h"

#include "core/Error.h"

#include <cstdlib>

using namespace tensorx;
using namespace tensorx::runtime;

static std::pair<const LaneCode &, const SlabCode &> chooseCode() {
#ifdef __x86_64__
  // The tests set this, to run the code of older processors.
  static const char *const limit = std::getenv("TENSORX_MAX_VECTOR_BYTES");
  static const long most = limit ? std::strtol(limit, nullptr, 10) : 64;
  if (most >= 64 && __builtin_cpu_supports("avx512f"))
    return {avx512::kLanes, avx512::kSlabs};
  if (most >= 32 && __builtin_cpu_supports("avx2") &&
      __builtin_cpu_supports("fma"))
    return {avx2::kLanes, avx2::kSlabs};
#endif
  return {baseline::kLanes, baseline::kSlabs};
}

HostRanks::HostRanks(CallState &call, ThreadPool &threads,
                     const RankProblem &problem, bool usesFullSolver)
    : call(call), threads(threads), problem(problem),
      usesFullSolver(usesFullSolver), laneCode(chooseCode().first),
      slabCode(chooseCode().second), bytes(getBytes(getNumberKind(problem))),
      lanes(laneCode.vectorBytes / getRealBytes(getNumberKind(problem))),
      firstBad(problem.numMatrices) {}

int64_t HostRanks::weigh(int64_t count) const {
  constexpr double kOverhead = 1024;
  double steps = static_cast<double>(problem.getNumEntries()) *
                 static_cast<double>(problem.columns + 16);
  return static_cast<int64_t>(
      std::min((steps + kOverhead) * static_cast<double>(count), 1e18));
}

void HostRanks::reportBad(int64_t matrix) {
  std::scoped_lock lock(mutex);
  firstBad = std::min(firstBad, matrix);
}

void HostRanks::requireAllGood() const {
  if (firstBad == problem.numMatrices)
    return;
  requireFinite(slabCode.findLargest(problem, firstBad), firstBad);
  fail(TxErrorBackend, describeNonFiniteBand(std::to_string(firstBad)));
}
