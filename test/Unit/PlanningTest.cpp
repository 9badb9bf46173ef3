//===- PlanningTest.cpp - Planning code against a simulation --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Host/ArgumentTable.h"
#include "gtest/gtest.h"

#include <random>

using namespace mlir;
using namespace mlir::tx;

static int64_t valueOf(const Index &number) {
  return number.getConstant().value_or(INT64_MIN);
}

/// The offsets of both accesses at every point, in order.
static void simulate(ArrayRef<Loop> loops, std::array<int64_t, 2> at,
                     std::vector<std::array<int64_t, 2>> &points) {
  if (loops.empty())
    return points.push_back(at);
  const Loop &loop = loops.front();
  for (int64_t trip = 0; trip < valueOf(loop.size); ++trip)
    simulate(loops.drop_front(),
             {at[0] + trip * valueOf(loop.strides[0]),
              at[1] + trip * valueOf(loop.strides[1])},
             points);
}

TEST(LoopNest, CollapsingKeepsEveryPointAndMergesAllItCan) {
  std::mt19937 random(2); // NOLINT(bugprone-random-generator-seed)
  auto draw = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 3000; ++trial) {
    LoopNest nest = {{0, 0}, {}};
    Shape next = {4, draw(-1, 1) * 4};
    size_t numGaps = 0;
    for (int64_t left = draw(0, 5); left > 0; --left) {
      Loop loop = {draw(1, 3), next};
      if (draw(0, 3) == 0) {
        loop.strides[draw(0, 1)] = draw(-50, 50);
        ++numGaps;
      }
      nest.loops.insert(nest.loops.begin(), loop);
      next = {loop.strides[0] * loop.size, loop.strides[1] * loop.size};
    }
    std::vector<std::array<int64_t, 2>> before, after;
    simulate(nest.loops, {}, before);
    nest.collapse();
    simulate(nest.loops, {}, after);
    ASSERT_EQ(before, after);
    ASSERT_LE(nest.loops.size(), std::max<size_t>(numGaps + 1, 2));
  }
}

TEST(ArgumentTable, HoldsOnlyWhatDiffersBetweenJobs) {
  SmallVector<Job, 0> jobs;
  for (int64_t job = 0; job < 100; ++job) {
    jobs.push_back({{{job, 7}, {{8, {4, job % 2}}}}});
    jobs.back().set("same", 3);
  }
  EXPECT_EQ(ArgumentTable(jobs).getNumWords(), 200);
  EXPECT_EQ(ArgumentTable(jobs.front()).getNumWords(), 0);
}

TEST(Index, SaturatesAndKeepsWhatIsKnown) {
  constexpr int64_t kLimit = int64_t(1) << 62;
  EXPECT_TRUE(addSaturating(kLimit, kLimit, kLimit).is(kLimit));
  EXPECT_TRUE(mulSaturating(kLimit / 2, 9, kLimit).is(kLimit));
  EXPECT_TRUE(mulSaturating(6, 7, 42).is(42));
  EXPECT_TRUE((Index::unknown() * 0).is(0));
  EXPECT_TRUE((Index::unknown() == Index::unknown()).isUnknown());
  EXPECT_TRUE(isEmpty({Index::unknown(), 0}).isTrue());
}
