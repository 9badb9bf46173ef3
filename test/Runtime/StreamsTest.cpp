//===- StreamsTest.cpp - Streams, graphs and devices ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Stream.h"

#include <optional>
#include <thread>

using namespace tensorx::test;
using testing::HasSubstr;

/// Needs a temporary, a constant and the kernels' status word.
static const char *const kSource = R"(
!t = tensor<4xi32>
func.func @main(%x: !t {tx.in_place = 0}, %indices: !t) -> !t {
  %steps = arith.constant dense<[1, 2, 3, 0]> : !t
  %sum = arith.addi %x, %steps : !t
  %r = tx.put_along_axis axis(0) %x, %indices, %sum : (!t, !t, !t) -> !t
  return %r : !t
})";

static const Numbers kAfterOne = {0, 1, 2, 3}, kAfterTwo = {3, 1, 3, 5},
                     kAfterThree = {5, 4, 3, 6};

namespace {
/// The memory of a test, and a context on the default stream that reads it.
struct Bench {
  explicit Bench(TxTarget target)
      : program(kSource, target), observer(target) {}

  TxStatus enqueue(const Context &context, bool isBad = false) {
    return context.enqueue(program, {x.view({4}), indices.view({4}, {}, isBad)},
                           {x.view({4})});
  }

  Program program;
  Context observer;
  Buffer x{observer, Numbers(4)}, indices{observer, {1, 2, 3, 0, 9}};
};
} // namespace

TX_TEST_ON_EACH_GPU(Streams);

TEST_P(Streams, AWarmUpOnAnyStreamIsEnoughForACapture) {
  Bench bench(GetParam());
  Stream warm(GetParam()), cold(GetParam()), third(GetParam());
  ASSERT_EQ(bench.enqueue(Context(GetParam(), warm.getOptions())), TxSuccess);
  emulator::configure({});
  Context context(GetParam(), cold.getOptions());
  ASSERT_TRUE(cold.capture([&] {
    int32_t isCapturing = 0;
    EXPECT_EQ(txContextIsCapturing(context, &isCapturing), TxSuccess);
    EXPECT_EQ(isCapturing, 1);
    EXPECT_EQ(bench.enqueue(context), TxSuccess) << context.getError();
  }));
  emulator::Counters counters = emulator::getCounters();
  EXPECT_EQ(counters.moduleLoads + counters.allocations +
                counters.synchronizations,
            0);
  EXPECT_EQ(bench.x.read(), kAfterOne);
  cold.replayOn(third);
  cold.replayOn(third);
  EXPECT_EQ(txWait(context), TxSuccess);
  EXPECT_EQ(bench.x.read(), kAfterThree);
}

TEST_P(Streams, EachReplayReportsItsBadIndex) {
  Bench bench(GetParam());
  Stream stream(GetParam()), other(GetParam());
  ASSERT_EQ(bench.enqueue(bench.observer), TxSuccess);
  ASSERT_EQ(txSynchronize(bench.observer), TxSuccess);
  Context context(GetParam(), stream.getOptions());
  ASSERT_TRUE(stream.capture([&] { bench.enqueue(context, /*isBad=*/true); }));
  for (int replay = 0; replay < 2; ++replay) {
    EXPECT_EQ(txWait(context), TxSuccess);
    stream.replayOn(other);
    EXPECT_EQ(txWait(context), TxErrorConstraint);
    EXPECT_THAT(context.getError(), HasSubstr("index 9"));
    EXPECT_EQ(txSynchronize(bench.observer), TxSuccess);
  }
}

TEST_P(Streams, ACallLeavesAnotherThreadsCaptureValid) {
  Bench bench(GetParam());
  Stream captured(GetParam()), own(GetParam());
  ASSERT_EQ(bench.enqueue(bench.observer), TxSuccess);
  ASSERT_EQ(txSynchronize(bench.observer), TxSuccess);
  EXPECT_TRUE(captured.capture([&] {
    std::thread([&] {
      Context context(GetParam(), own.getOptions());
      EXPECT_EQ(bench.enqueue(context), TxSuccess) << context.getError();
      EXPECT_EQ(txSynchronize(context), TxSuccess) << context.getError();
    }).join();
  }));
  EXPECT_EQ(bench.x.read(), kAfterTwo);
}

TEST_P(Streams, ATransferIsRefusedInACaptureAndLeavesItValid) {
  Program program(R"(
func.func @main(%x: tensor<2xi32> {tx.device = "cpu"}) -> tensor<2xi32> {
  return %x : tensor<2xi32>
})",
                  GetParam());
  Stream stream(GetParam());
  Context context(GetParam(), stream.getOptions());
  Buffer x(context, {1, 2}, /*isOnHost=*/true), out(context, Numbers(2));
  EXPECT_TRUE(stream.capture([&] {
    EXPECT_EQ(context.enqueue(program, {x.view({2})}, {out.view({2})}),
              TxErrorArgument);
  }));
  EXPECT_THAT(context.getError(), HasSubstr("a CUDA graph cannot capture it"));
}

TEST_P(Streams, TheCallerMayDestroyItsStreamAfterACall) {
  enum class Next : uint8_t { Destroy, Wait, Trim, SetStream };
  for (Next next : {Next::Destroy, Next::Wait, Next::Trim, Next::SetStream}) {
    Bench bench(GetParam());
    std::optional<Context> context;
    {
      Stream stream(GetParam());
      context.emplace(GetParam(), stream.getOptions());
      ASSERT_EQ(bench.enqueue(*context), TxSuccess);
    }
    if (next == Next::Destroy)
      context.reset();
    else
      EXPECT_EQ(next == Next::Wait   ? txWait(*context)
                : next == Next::Trim ? txTrimScratch(*context)
                                     : txContextSetStream(*context, nullptr),
                TxSuccess);
    EXPECT_EQ(bench.x.read(), kAfterOne);
  }
  EXPECT_EQ(emulator::getCounters().staleStreams, 0);
}

TEST_P(Streams, OneFollowsAnother) {
  Bench bench(GetParam());
  Stream first(GetParam()), second(GetParam());
  Context earlier(GetParam(), first.getOptions()),
      later(GetParam(), second.getOptions());
  ASSERT_EQ(bench.enqueue(earlier), TxSuccess);
  ASSERT_EQ(txContextFollowStream(later, first.handle), TxSuccess);
  ASSERT_EQ(bench.enqueue(later), TxSuccess);
  ASSERT_EQ(txWait(later), TxSuccess);
  EXPECT_EQ(bench.x.read(), kAfterTwo);
}

TEST_P(Streams, AnErrorStaysWithItsContext) {
  Bench bench(GetParam());
  for (bool isBad : {true, false}) {
    // The second gets the status word that the first left unread.
    Context context(GetParam());
    ASSERT_EQ(bench.enqueue(context, isBad), TxSuccess);
    ASSERT_EQ(bench.enqueue(bench.observer), TxSuccess);
    EXPECT_EQ(txSynchronize(bench.observer), TxSuccess);
    if (!isBad)
      EXPECT_EQ(txSynchronize(context), TxSuccess);
  }
}

TEST_P(Streams, TwoDevicesRunOneModule) {
  Bench bench(GetParam());
  TxContextOptions options = {};
  options.device = 1;
  Context second(GetParam(), options);
  if (void *nothing = nullptr;
      txDeviceAllocate(second, 0, &nothing) != TxSuccess)
    GTEST_SKIP() << "needs a second GPU";
  Buffer x(second, kAfterOne), indices(second, {1, 2, 3, 0});
  ASSERT_EQ(bench.enqueue(bench.observer), TxSuccess);
  ASSERT_EQ(second.call(bench.program, {x.view({4}), indices.view({4})},
                        {x.view({4})}),
            TxSuccess);
  EXPECT_EQ(bench.x.read(), kAfterOne);
  EXPECT_EQ(x.read(), kAfterTwo);
}

/// A side for each path of our own, and a shape that would go to cuSOLVER.
TEST_P(Streams, RanksReplayAndReportLater) {
  emulator::Settings settings;
  settings.limits.sharedBytes = 40 * 1024;
  emulator::configure(settings);
  Program program(R"(
func.func @main(%x: tensor<?x?x?xf32> {tx.strided}) -> tensor<?xi32> {
  %rank = tx.matrix_rank %x : (tensor<?x?x?xf32>) -> tensor<?xi64>
  %r = arith.trunci %rank : tensor<?xi64> to tensor<?xi32>
  return %r : tensor<?xi32>
})",
                  GetParam());
  int64_t wide = GetParam() == TxTargetCuda ? 300 : 72;
  for (const Extents &shape : std::vector<Extents>{
           {1, 3, 3}, {1, 8, 8}, {1, 20, 20}, {1, 100, 100}, {1, 2000, wide}}) {
    Stream stream(GetParam());
    Context context(GetParam(), stream.getOptions());
    constexpr int32_t kOne = 0x3f800000, kNaN = 0x7fc00000;
    Buffer entries(context, {kOne, kNaN}), out(context, {7});
    auto enqueue = [&](int64_t entry) {
      DLTensor x = entries.view(shape, {0, 0, 0}, entry);
      x.dtype.code = kDLFloat;
      return context.enqueue(program, {x}, {out.view({1})});
    };
    ASSERT_EQ(enqueue(1), TxSuccess);
    EXPECT_EQ(txSynchronize(context), TxErrorConstraint);
    EXPECT_THAT(
        context.getError(),
        HasSubstr("test.mlir:3:11: error: matrix_rank: matrix 0 has a NaN"));
    if (shape[1] == shape[2])
      EXPECT_EQ(txContextStatistics(context).kernels, 2);

    ASSERT_TRUE(stream.capture(
        [&] { EXPECT_EQ(enqueue(0), TxSuccess) << context.getError(); }));
    stream.replayOn(stream);
    EXPECT_EQ(out.read(), Numbers{1});
  }
}
