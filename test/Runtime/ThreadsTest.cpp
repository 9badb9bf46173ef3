//===- ThreadsTest.cpp - Contexts are independent -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"
#include "cpu/ThreadPool.h"

#include <thread>

using namespace tensorx::test;
using tensorx::runtime::ThreadPool;
using tensorx::runtime::Threshold;
using tensorx::runtime::Thresholds;

TX_TEST_ON_EACH_TARGET(Threads);

TEST_P(Threads, EightCallOneModule) {
  Program program(R"(
!t = tensor<?xi32>
func.func @main(%x: !t, %i: tensor<1xi32>) -> !t {
  %twice = tx.concat axis(0) %x, %x : (!t, !t) -> !t
  %r = tx.put_along_axis axis(0) reduce(mean) %twice, %i, %i {include_self = false}
      : (!t, tensor<1xi32>, tensor<1xi32>) -> !t
  return %r : !t
})",
                  GetParam());
  auto work = [&](int32_t self) {
    constexpr int32_t kCount = 70000;
    TxContextOptions options = {};
    options.maxThreads = 2;
    if (GetParam() == TxTargetCudaEmulated) {
      options.device = self % 2;
      options.stream = &options;
    }
    Context context(GetParam(), options);
    Buffer x(context, Numbers(kCount, -self)),
        out(context, Numbers(size_t(2) * kCount));
    Buffer indices(context, {self, 1000000 + self});
    Numbers expected(size_t(2) * kCount, -self);
    expected[self] = self;
    for (int round = 0; round < 4; ++round) {
      TxStatus status = context.call(
          program, {x.view({kCount}), indices.view({1}, {}, round % 2)},
          {out.view({int64_t(2) * kCount})});
      EXPECT_EQ(status, round % 2 ? TxErrorConstraint : TxSuccess);
      if (round % 2)
        EXPECT_THAT(context.getError(),
                    testing::HasSubstr(std::to_string(1000000 + self)));
      else
        EXPECT_EQ(out.read(), expected);
    }
  };
  std::vector<std::thread> threads(8);
  for (int32_t self = 0; self < 8; ++self)
    threads[self] = std::thread(work, self);
  for (std::thread &thread : threads)
    thread.join();
}

TEST(ThreadPool, CoversARangeOnceAndPassesOnAFailure) {
  Thresholds thresholds;
  ThreadPool pool(5, thresholds);
  for (int64_t shares : {0, 3, 9, 2}) {
    Numbers visits(103);
    int used =
        pool.run(103, shares * thresholds[Threshold::MinBytesPerThread],
                 [&](int64_t begin, int64_t end) {
                   for (int64_t position = begin; position < end; ++position)
                     ++visits[position];
                 });
    EXPECT_EQ(used, std::clamp<int64_t>(shares, 1, 5));
    EXPECT_EQ(visits, Numbers(103, 1));
  }
  auto failLast = [](int64_t, int64_t end) {
    if (end == 10)
      throw std::bad_alloc();
  };
  EXPECT_THROW(pool.run(10, INT64_MAX, failLast), std::bad_alloc);
}
