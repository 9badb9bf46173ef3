//===- MemoryTest.cpp - Scratch memory, streams and graphs ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CountingAllocator.h"
#include "Stream.h"
#include "tensorx/RuntimeSupport.h"

using namespace tensorx::test;

/// Needs a temporary, a constant and the kernels' status word.
static const char *const kSource = R"(
!t = tensor<4xi32>
func.func @main(%x: !t {tx.in_place = 0}) -> !t {
  %indices = arith.constant dense<[1, 2, 3, 0]> : !t
  %sum = arith.addi %x, %indices : !t
  %r = tx.put_along_axis axis(0) %x, %indices, %sum : (!t, !t, !t) -> !t
  return %r : !t
})";

/// Calls twice, and returns what the second call asked of the driver.
static emulator::Counters callWarm(const emulator::Settings &settings,
                                   TxContextOptions options = {}) {
  emulator::configure(settings);
  Program program(kSource, TxTargetCudaEmulated);
  Context context(TxTargetCudaEmulated, options);
  Buffer x(context, Numbers(4));
  EXPECT_EQ(context.call(program, {x.view({4})}, {x.view({4})}), TxSuccess);
  emulator::configure(settings);
  EXPECT_EQ(context.enqueue(program, {x.view({4})}, {x.view({4})}), TxSuccess);
  emulator::Counters counters = emulator::getCounters();
  EXPECT_EQ(x.read(), (Numbers{3, 1, 3, 5}));
  return counters;
}

TEST(Scratch, ComesFromAPoolWithoutWaiting) {
  emulator::Counters warm = callWarm({});
  EXPECT_EQ(warm.poolAllocations, 1);
  EXPECT_EQ(warm.allocations, 0);
  EXPECT_EQ(warm.synchronizations, 0);
}

TEST(Scratch, IsReusedWhereThereAreNoPools) {
  for (bool hasFunctions : {false, true}) {
    emulator::Settings settings;
    settings.hasPoolFunctions = hasFunctions;
    settings.supportsPools = !hasFunctions;
    emulator::Counters warm = callWarm(settings);
    EXPECT_EQ(warm.poolAllocations + warm.allocations + warm.synchronizations,
              0);
  }
  EXPECT_EQ(emulator::getCounters().liveObjects, 0);
}

TEST(Scratch, ComesFromTheCallersAllocatorFirst) {
  Context source(TxTargetCudaEmulated);
  CountingAllocator allocator = {source};
  TxContextOptions options = {};
  options.deviceAllocator = allocator.get();
  EXPECT_EQ(callWarm({}, options).poolAllocations, 0);
  EXPECT_EQ(allocator.calls, 2);
  EXPECT_EQ(allocator.live, 0);
}

/// `countHeld` gives the bytes that the driver has handed out.
static void checkBound(TxTarget target,
                       const std::function<int64_t()> &countHeld) {
  constexpr int64_t kBound = int64_t(256) << 20;
  Context context(target);
  auto useScratch = [&](int64_t bytes) {
    EXPECT_EQ(context.callBody([&] {
      void *memory = nullptr;
      return txScratchAllocate(context, TxMemoryDevice, bytes, 1, "", &memory);
    }),
              TxSuccess);
    return countHeld();
  };
  EXPECT_GE(useScratch(kBound / 2), kBound / 2);
  EXPECT_LE(useScratch(kBound * 3), kBound);
  EXPECT_THAT(useScratch(kBound * 3 / 4),
              testing::AllOf(testing::Gt(0), testing::Le(kBound)));
  EXPECT_EQ(txTrimScratch(context), TxSuccess);
  EXPECT_EQ(countHeld(), 0);
}

TX_TEST_ON_EACH_GPU(Pool);

TEST_P(Pool, IsBoundedAndCanBeTrimmed) {
  Stream stream(GetParam());
  checkBound(GetParam(), [&] { return stream.countPoolBytes(); });
}

TEST(Scratch, IsBoundedWhereThereAreNoPools) {
  emulator::Settings settings;
  settings.hasPoolFunctions = false;
  emulator::configure(settings);
  checkBound(TxTargetCudaEmulated,
             [] { return emulator::getCounters().heldBytes; });
}

TEST(Constants, OutliveTheirContextOnlyUpToABound) {
  emulator::configure({});
  const std::vector<char> bytes(size_t(12) << 20);
  Context lasting(TxTargetCudaEmulated);
  auto upload = [&](const Context &context, uint64_t hash) {
    void *address = nullptr;
    TxBlob blob = {hash, bytes.size(), bytes.data()};
    EXPECT_EQ(context.callBody(
                  [&] { return txDeviceConstant(context, &blob, &address); }),
              TxSuccess);
    return address;
  };
  auto countHeld = [&] {
    return emulator::getCounters().heldBytes / bytes.size();
  };
  void *shared = upload(lasting, 0);
  EXPECT_EQ(upload(Context(TxTargetCudaEmulated), 0), shared);
  for (uint64_t hash : {1, 2, 3, 4}) {
    upload(Context(TxTargetCudaEmulated), hash);
    EXPECT_EQ(countHeld(), 1 + hash % 3);
  }
  EXPECT_EQ(txTrimScratch(lasting), TxSuccess);
  EXPECT_EQ(countHeld(), 1U);
}

TEST(Scratch, WorkWaitsOnTheCallersStream) {
  emulator::configure({});
  int side = 0;
  Program program(kSource, TxTargetCudaEmulated);
  Context context(TxTargetCudaEmulated), observer(TxTargetCudaEmulated);
  Buffer warmUp(context, Numbers(4)), x(observer, Numbers(4));
  ASSERT_EQ(context.call(program, {warmUp.view({4})}, {warmUp.view({4})}),
            TxSuccess);
  ASSERT_EQ(txContextSetStream(context, &side), TxSuccess);
  ASSERT_EQ(context.enqueue(program, {x.view({4})}, {x.view({4})}), TxSuccess);
  EXPECT_EQ(x.read(), Numbers(4));
  // Leaving a stream finishes its work.
  ASSERT_EQ(txContextSetStream(context, nullptr), TxSuccess);
  EXPECT_EQ(x.read(), iota(4));
}

TEST(Scratch, AWarmCallCanBeCapturedAndReplayed) {
  for (bool hasPools : {false, true}) {
    emulator::Settings settings;
    settings.hasPoolFunctions = hasPools;
    emulator::configure(settings);
    Stream stream(TxTargetCudaEmulated);
    Program program(kSource, TxTargetCudaEmulated);
    Context context(TxTargetCudaEmulated, stream.getOptions());
    Buffer x(context, Numbers(4));
    ASSERT_EQ(context.call(program, {x.view({4})}, {x.view({4})}), TxSuccess);
    ASSERT_TRUE(stream.capture([&] {
      EXPECT_EQ(context.enqueue(program, {x.view({4})}, {x.view({4})}),
                TxSuccess)
          << context.getError();
    }));
    EXPECT_EQ(x.read(), iota(4));
    // The graph keeps its scratch.
    ASSERT_EQ(txTrimScratch(context), TxSuccess);
    stream.replayOn(stream);
    stream.replayOn(stream);
    EXPECT_EQ(x.read(), (Numbers{5, 4, 3, 6}));
  }
}
