//===- CallTest.cpp - Checks on a call's tensors, and its errors ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

using namespace tensorx::test;
using testing::HasSubstr;

TX_TEST_ON_EACH_TARGET(Call);

static const char *const kReverse = R"(
!t = tensor<?xi32>
func.func @main(%x: !t) -> (!t {tx.strided}, !t {tx.strided}) {
  %r = tx.set_value %x into %x[::-1] : !t into !t
  return %r, %x : !t, !t
})";

TEST_P(Call, RefusesAWrongResultBeforeAnyWrite) {
  Program program(kReverse, GetParam());
  Context context(GetParam());
  Buffer x(context, iota(4)), out(context, Numbers(12, -1));
  auto refusal = [&](DLTensor result) {
    EXPECT_EQ(context.call(program, {x.view({4})}, {out.view({4}), result}),
              TxErrorArgument);
    EXPECT_EQ(out.read(), Numbers(12, -1));
    return context.getError();
  };
  EXPECT_EQ(refusal(out.view({5}, {}, 4)),
            "test.mlir:3:1: error: result 1 of @main is tensor<5xi32>, but "
            "expected tensor<4xi32>");
  EXPECT_THAT(refusal(out.view({4}, {0}, 4)), HasSubstr("overlap itself"));
  EXPECT_THAT(refusal(out.view({4}, {}, 3)), HasSubstr("overlaps result 0"));
  EXPECT_THAT(refusal(out.view({4}, {INT64_MAX}, 4)),
              HasSubstr("outside the address space"));

  DLTensor good = out.view({4}, {}, 4), changed = good;
  changed.dtype.code = kDLFloat;
  EXPECT_THAT(refusal(changed), HasSubstr("is tensor<4xf32>"));
  (changed = good).device = {kDLCUDA, 1};
  EXPECT_THAT(refusal(changed), HasSubstr("is on cuda:1, but expected on"));
  (changed = good).byte_offset += 2;
  EXPECT_THAT(refusal(changed), HasSubstr("not aligned to 4 bytes"));
  EXPECT_EQ(context.call(program, {x.view({2}, {2})}, {out.view({2}), good}),
            TxErrorArgument);
  EXPECT_THAT(context.getError(),
              HasSubstr("argument 0 of @main is not contiguous"));
}

TEST_P(Call, WritesInterleavedResults) {
  Program program(kReverse, GetParam());
  Context context(GetParam());
  Buffer x(context, iota(3)), out(context, Numbers(6));
  ASSERT_EQ(context.call(program, {x.view({3})},
                         {out.view({3}, {2}), out.view({3}, {2}, 1)}),
            TxSuccess);
  EXPECT_EQ(out.read(), (Numbers{2, 0, 1, 1, 0, 2}));
  EXPECT_EQ(txContextStatistics(context).scratchAllocations, 0);
}

TEST_P(Call, ReadsAnOverlappedArgumentAsItWas) {
  Program program(kReverse, GetParam());
  Context context(GetParam());
  Buffer all(context, iota(8));
  ASSERT_EQ(context.call(program, {all.view({4}, {}, 1)},
                         {all.view({4}), all.view({4}, {}, 4)}),
            TxSuccess);
  EXPECT_EQ(all.read(), (Numbers{4, 3, 2, 1, 1, 2, 3, 4}));
}

static const char *const kPut = R"(
!t = tensor<?xi32>
func.func @main(%x: !t {tx.in_place = 0}, %i: !t, %v: !t, %at: index) -> !t {
  %put = tx.put_along_axis axis(0) %x, %i, %v : (!t, !t, !t) -> !t
  %zero = arith.constant dense<0> : tensor<i32>
  %r = tx.set_value %zero into %put[%at] : tensor<i32> into !t
  return %r : !t
})";

TEST_P(Call, RecoversFromEachKindOfError) {
  Program program(kPut, GetParam());
  Context context(GetParam());
  Buffer all(context, Numbers(5, 9)), indices(context, {0, 3, 1}),
      values(context, {5, 6});
  DLTensor x = all.view({3}, {}, 1);
  auto call = [&](int64_t firstIndex, int64_t count, int64_t at) {
    return context.call(program,
                        {x, indices.view({count}, {}, firstIndex),
                         values.view({count}), scalar(at)},
                        {x});
  };
  // The later op's shape error comes before the earlier op's writes.
  EXPECT_EQ(call(0, 1, 3), TxErrorConstraint);
  EXPECT_THAT(context.getError(),
              HasSubstr("test.mlir:6:8: error: set_value: index 3"));
  EXPECT_EQ(all.read(), Numbers(5, 9));

  EXPECT_EQ(call(1, 1, 2), TxErrorConstraint);
  EXPECT_THAT(context.getError(),
              HasSubstr("test.mlir:4:10: error: put_along_axis: index 3"));
  EXPECT_EQ(call(2, 1, 2), TxSuccess);
  EXPECT_EQ(all.read(), (Numbers{9, 9, 5, 0, 9}));
}

TEST_P(Call, InPlaceNeedsTheSameMemoryAndCopiesAnOverlappingValue) {
  Program program(kPut, GetParam());
  Context context(GetParam());
  Buffer x(context, iota(4, 1)), indices(context, {1, 2, 3}),
      other(context, Numbers(4));
  int64_t at = 0;
  std::vector<DLTensor> arguments = {x.view({4}), indices.view({3}),
                                     x.view({3}), scalar(at)};
  EXPECT_EQ(context.call(program, arguments, {other.view({4})}),
            TxErrorArgument);
  EXPECT_THAT(context.getError(),
              HasSubstr("must be the memory of argument 0"));
  ASSERT_EQ(context.call(program, arguments, {x.view({4})}), TxSuccess);
  EXPECT_EQ(x.read(), (Numbers{0, 1, 2, 3}));
}

TEST_P(Call, ABadIndexDoesNotOutliveAFailedCall) {
  Program program(R"(
func.func @main(%m: tensor<1x1xi32>, %i: tensor<1x1xi32>) -> tensor<i32> {
  %put = tx.put_along_axis axis(0) %m, %i, %m
      : (tensor<1x1xi32>, tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
  %real = arith.bitcast %put : tensor<1x1xi32> to tensor<1x1xf32>
  %rank = tx.matrix_rank %real : (tensor<1x1xf32>) -> tensor<i64>
  %r = arith.trunci %rank : tensor<i64> to tensor<i32>
  return %r : tensor<i32>
})",
                  GetParam());
  Context context(GetParam());
  // As a float, -9 is a NaN.
  Buffer bad(context, {-9}), good(context, {0}), out(context, {5});
  EXPECT_EQ(context.call(program, {bad.view({1, 1}), bad.view({1, 1})},
                         {out.view({})}),
            TxErrorConstraint);
  EXPECT_EQ(context.call(program, {good.view({1, 1}), good.view({1, 1})},
                         {out.view({})}),
            TxSuccess);
  EXPECT_EQ(out.read(), Numbers{0});
}

TEST(Versions, RefusesALaterAbiAndAnotherTarget) {
  TxContextOptions options = {};
  options.abiVersion = TX_ABI_VERSION + 1;
  TxContext *created = nullptr;
  EXPECT_EQ(txContextCreate(&options, &created), TxErrorArgument);

  Program program(kReverse, TxTargetCudaEmulated);
  Context context(TxTargetCpu);
  EXPECT_EQ(txCall(context, program.function, nullptr, nullptr),
            TxErrorArgument);
  EXPECT_THAT(context.getError(), HasSubstr("another target"));
  TxFunction later = *program.function;
  later.abiVersion = TX_ABI_VERSION + 1;
  EXPECT_EQ(txCall(context, &later, nullptr, nullptr), TxErrorArgument);
  EXPECT_THAT(context.getError(),
              HasSubstr("ABI version " + std::to_string(later.abiVersion)));
}
