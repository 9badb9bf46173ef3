//===- MatrixRankTest.cpp - What matrix_rank does with its solvers --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"
#include "tensorx/RuntimeSupport.h"

using namespace tensorx::test;
using testing::HasSubstr;

static const char *const kSource = R"(
func.func @main(%x: tensor<?x?x?xf32> {tx.strided}) -> tensor<?xi32> {
  %rank = tx.matrix_rank %x : (tensor<?x?x?xf32>) -> tensor<?xi64>
  %r = arith.trunci %rank : tensor<?xi64> to tensor<?xi32>
  return %r : tensor<?xi32>
})";

namespace {
class MatrixRank : public testing::Test {
protected:
  void SetUp() override { emulator::configure({}); }

  /// Two overlapping windows on 0, 1, 0, 0, 1: [[0, 1], [0, 0]] and [[1, 0],
  /// [0, 1]].
  TxStatus call() {
    constexpr int32_t kOne = 0x3f800000;
    Buffer entries(context, {0, kOne, 0, 0, kOne}), out(context, Numbers(2));
    DLTensor x = entries.view({2, 2, 2}, {1, 2, 1});
    x.dtype.code = kDLFloat;
    TxStatus status = context.call(program, {x}, {out.view({2})});
    ranks = out.read();
    return status;
  }

  Program program{kSource, TxTargetCudaEmulated, /*fullRankSolver=*/true};
  Context context{TxTargetCudaEmulated};
  Numbers ranks;
};
} // namespace

TEST_F(MatrixRank, KeepsItsHandles) {
  ASSERT_EQ(call(), TxSuccess);
  int64_t firstCalls = emulator::getCounters().calls;
  int64_t liveObjects = emulator::getCounters().liveObjects;
  ASSERT_EQ(call(), TxSuccess);
  EXPECT_EQ(ranks, (Numbers{1, 2}));
  EXPECT_EQ(txContextStatistics(context).solverCalls, 2);
  EXPECT_EQ(emulator::getCounters().liveObjects, liveObjects);
  EXPECT_LT(emulator::getCounters().calls, 2 * firstCalls - 4);
}

TEST_F(MatrixRank, RetriesWhatDidNotConvergeAndReportsInfo) {
  emulator::Settings settings;
  settings.jacobiConverges = false;
  emulator::configure(settings);
  ASSERT_EQ(call(), TxSuccess);
  EXPECT_EQ(ranks, (Numbers{1, 2}));
  EXPECT_EQ(txContextStatistics(context).solverCalls, 3);

  settings.solverInfo = 5;
  emulator::configure(settings);
  EXPECT_EQ(call(), TxErrorBackend);
  EXPECT_EQ(context.getError(),
            "test.mlir:3:11: error: cuSOLVER failed on matrix 0 with info 5");
}

/// A side for each path that needs no cuSOLVER.
TEST(MatrixRankGraphs, ReplayAndReportLater) {
  emulator::Settings settings;
  settings.sharedBytes = 40 * 1024;
  emulator::configure(settings);
  Program program(kSource, TxTargetCudaEmulated);
  for (int64_t side : {3, 8, 20, 100}) {
    TxContextOptions options = {};
    options.stream = &options;
    Context context(TxTargetCudaEmulated, options);
    constexpr int32_t kOne = 0x3f800000, kNaN = 0x7fc00000;
    Buffer entries(context, {kOne, kNaN}), out(context, {7});
    auto enqueue = [&](int64_t entry) {
      DLTensor x = entries.view({1, side, side}, {0, 0, 0}, entry);
      x.dtype.code = kDLFloat;
      return context.enqueue(program, {x}, {out.view({1})});
    };
    ASSERT_EQ(enqueue(1), TxSuccess);
    EXPECT_EQ(txSynchronize(context), TxErrorConstraint);
    EXPECT_THAT(
        context.getError(),
        HasSubstr("test.mlir:3:11: error: matrix_rank: matrix 0 has a NaN"));
    EXPECT_EQ(txContextStatistics(context).kernels, 2);

    emulator::beginCapture(options.stream);
    EXPECT_EQ(enqueue(0), TxSuccess) << context.getError();
    emulator::endCapture(options.stream)();
    EXPECT_EQ(out.read(), Numbers{1});
  }
}

TEST(MatrixRankLimits, RefusesPastLapacksSizesAtOnce) {
  Program program(kSource, TxTargetCpu);
  Context context(TxTargetCpu);
  Buffer entry(context, {0}), out(context, {0});
  DLTensor x = entry.view({1, 65536, 65536}, {0, 0, 0});
  x.dtype.code = kDLFloat;
  EXPECT_EQ(context.call(program, {x}, {out.view({1})}), TxErrorArgument);
  EXPECT_THAT(context.getError(),
              HasSubstr("65536x65536 is past the 32-bit sizes of LAPACK"));
}
