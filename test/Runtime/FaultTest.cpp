//===- FaultTest.cpp - Fails each allocation and driver call in turn ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CountingAllocator.h"
#include "tensorx/RuntimeSupport.h"

using namespace tensorx::test;

/// Has temporaries in a loop, a constant, a transfer, a scatter table and a
/// solver.
static const char *const kSource = R"(
!t = tensor<?xi32>
func.func @main(%x: tensor<4xi32> {tx.device = "cpu"}, %n: index) -> tensor<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %indices = arith.constant dense<[0, 3, 3]> : tensor<3xi32>
  %start = tensor.cast %indices : tensor<3xi32> to !t
  %many = scf.for %i = %c0 to %n step %c1 iter_args(%t = %start) -> !t {
    %twice = tx.concat axis(0) %t, %t : (!t, !t) -> !t
    scf.yield %twice : !t
  }
  %zeros = arith.constant dense<0> : tensor<4xi32>
  %reversed = tx.set_value %x into %zeros[::-1] : tensor<4xi32> into tensor<4xi32>
  %one = arith.constant dense<1> : tensor<i32>
  %put = tx.put_along_axis axis(0) reduce(mean) %reversed, %many, %one
      : (tensor<4xi32>, !t, tensor<i32>) -> tensor<4xi32>
  %square = tensor.expand_shape %put [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %real = arith.sitofp %square : tensor<2x2xi32> to tensor<2x2xf32>
  %rank = tx.matrix_rank %real : (tensor<2x2xf32>) -> tensor<i64>
  %r = arith.trunci %rank : tensor<i64> to tensor<i32>
  return %r : tensor<i32>
})";

/// Makes a call that `arm` sabotages, and then one that must work.
static TxStatus failAndRecover(const Program &program, const Context &context,
                               const std::function<void()> &arm,
                               const std::function<void()> &disarm) {
  Buffer x(context, {1, 0, 0, 1}, /*isOnHost=*/true), out(context, {-1});
  int64_t trips = 2;
  auto call = [&] {
    return context.call(program, {x.view({4}), scalar(trips)}, {out.view({})});
  };
  arm();
  TxStatus status = call();
  disarm();
  if (status == TxSuccess)
    EXPECT_EQ(out.read(), Numbers{2});
  else
    EXPECT_NE(context.getError(), "");
  EXPECT_EQ(call(), TxSuccess) << context.getError();
  EXPECT_EQ(out.read(), Numbers{2});
  return status;
}

TX_TEST_ON_EACH_TARGET(Faults);

TEST_P(Faults, EachAllocation) {
  Program program(kSource, GetParam());
  Context source(GetParam());
  bool isCpu = GetParam() == TxTargetCpu;
  for (int64_t failing = 1;; ++failing) {
    CountingAllocator allocator = {isCpu ? nullptr
                                         : static_cast<TxContext *>(source)};
    TxContextOptions options = {};
    (isCpu ? options.hostAllocator : options.deviceAllocator) = allocator.get();
    int64_t calls = 0;
    TxStatus status = failAndRecover(
        program, Context(GetParam(), options),
        [&] { allocator.failingCall = failing; },
        [&] {
          EXPECT_EQ(allocator.live, 0);
          calls = allocator.calls;
          allocator.failingCall = 0;
        });
    if (calls < failing) {
      EXPECT_GT(calls, 5);
      break;
    }
    EXPECT_EQ(status, TxErrorOutOfMemory) << "allocation " << failing;
  }
}

TEST(DriverFaults, EachCall) {
  Program program(kSource, TxTargetCudaEmulated);
  for (bool hasPools : {false, true}) {
    emulator::Settings settings;
    settings.hasPoolFunctions = hasPools;
    int64_t failing = 0, calls = 0, errors = 0;
    do {
      emulator::configure(settings);
      emulator::Settings sabotaged = settings;
      sabotaged.failingCall = ++failing;
      errors += failAndRecover(
                    program, Context(TxTargetCudaEmulated),
                    [&] { emulator::configure(sabotaged); },
                    [&] {
                      calls = emulator::getCounters().calls;
                      emulator::configure(settings);
                    }) != TxSuccess;
      ASSERT_EQ(emulator::getCounters().liveObjects, 0) << "call " << failing;
    } while (calls >= failing);
    // The rest are frees, and allocations that succeed once the cache is
    // emptied.
    EXPECT_GT(errors, calls * 2 / 3);
  }
}

TX_TEST_ON_EACH_GPU(Kernels);

TEST_P(Kernels, ThatAreRefusedComeWithTheCompilersLog) {
  static const char *const kPtx = R"(.version 8.1
.target sm_75
.address_size 64
.visible .entry broken() { mov.u32 undeclaredName, 0; ret; }
)";
  Program program(kSource, GetParam());
  Context context(GetParam());
  emulator::Settings settings;
  settings.compilerLog = "line 4; error: Unknown symbol 'undeclaredName'";
  emulator::configure(settings);
  EXPECT_EQ(context.callBody([&] {
    TxBlob blob = {1, 0, kPtx};
    return txLaunchKernelWithShared(context, &blob, "broken", 1, 1, 0, &blob);
  }),
            TxErrorBackend);
  EXPECT_THAT(context.getError(), testing::HasSubstr("undeclaredName"));
  emulator::configure({});
  EXPECT_EQ(failAndRecover(program, context, [] {}, [] {}), TxSuccess);
}

TEST(DriverFaults, EachCallOfStartingUp) {
  for (int64_t failing = 1; failing <= 5; ++failing) {
    emulator::Settings settings;
    settings.failingCall = failing;
    emulator::configure(settings);
    {
      Context context(TxTargetCudaEmulated);
      void *memory = nullptr;
      EXPECT_NE(txDeviceAllocate(context, 4, &memory), TxSuccess);
      EXPECT_EQ(Buffer(context, {7}).read(), Numbers{7});
    }
    EXPECT_EQ(emulator::getCounters().liveObjects, 0);
  }
}
