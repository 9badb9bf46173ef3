//===- BuilderTest.cpp - The C++ builders of tx ops -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/Verifier.h"
#include "mlir/Support/DebugStringHelper.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace mlir::tx;

namespace {
class Builders : public testing::Test {
protected:
  Builders() {
    context.loadDialect<TxDialect>();
    b.setInsertionPointToEnd(module->getBody());
  }

  Value createValue(Type type) {
    return UnrealizedConversionCastOp::create(b, type, ValueRange())
        .getResult(0);
  }
  Value createTensor(ArrayRef<int64_t> shape) {
    return createValue(RankedTensorType::get(shape, b.getF32Type()));
  }
  SmallVector<OpFoldResult> numbers(ArrayRef<int64_t> values) {
    return getAsIndexOpFoldResult(&context, values);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  ImplicitLocOpBuilder b{UnknownLoc::get(&context), &context};
  OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
};
} // namespace

TEST_F(Builders, InferResultTypes) {
  Value a = createTensor({ShapedType::kDynamic, 3}), c = createTensor({2, 4});
  Value joined = ConcatOp::create(b, ValueRange{a, c}, -1);
  EXPECT_EQ(debugString(joined.getType()), "tensor<2x7xf32>");
  SmallVector<OpFoldResult> sizes = {b.getIndexAttr(5),
                                     createValue(b.getIndexType())};
  auto split = SplitOp::create(b, joined, 1, sizes);
  EXPECT_EQ(debugString(split.getType(1)), "tensor<2x?xf32>");
  Value rank =
      MatrixRankOp::create(b, createTensor({1, 3, 3}), createTensor({4, 5}),
                           Value(), Value(), false);
  EXPECT_EQ(debugString(rank.getType()), "tensor<4x5xi64>");
  EXPECT_TRUE(succeeded(verify(*module)));
}

TEST_F(Builders, TakePaddlesFormOfASlice) {
  PaddleSlice slice;
  slice.axes = {-1, 0};
  slice.starts = numbers({7, -1});
  slice.ends = {createValue(b.getIndexType()), b.getIndexAttr(0)};
  slice.steps = numbers({-2, 1});
  slice.decreaseAxes = {0};
  slice.noneAxes = {1, 1, 3};
  auto op =
      SetValueOp::create(b, createTensor({}), createTensor({2, 3, 8}), slice);
  EXPECT_EQ(debugString(op.getSubscript()),
            "#tx.subscript<[-1, newaxis, newaxis, :, 7:?:-2, newaxis]>");
  EXPECT_EQ(op.getBounds().size(), 1U);
  EXPECT_TRUE(succeeded(verify(*module)));
}

TEST_F(Builders, ReadInPaddlesForms) {
  PaddleSlice slice = {{1}, numbers({-1}), numbers({0}), {}, {1}, {0}};
  Value x = createTensor({2, 3, 8});
  EXPECT_EQ(debugString(GetValueOp::create(b, x, slice).getType()),
            "tensor<1x2x8xf32>");

  PaddleIndices picks = {
      {createValue(RankedTensorType::get({2}, b.getI1Type())),
       createValue(RankedTensorType::get({5, 1}, b.getI32Type()))},
      /*accumulate=*/true};
  auto read = GetValueOp::create(b, x, picks);
  EXPECT_EQ(debugString(read.getType()), "tensor<5x?x8xf32>");
  EXPECT_EQ(SetValueOp::create(b, read, x, picks).getReduce(), Reduction::Add);
  EXPECT_TRUE(succeeded(verify(*module)));
}

TEST_F(Builders, ExplainAnInvalidSlice) {
  std::string message;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &error) { message = error.str(); });
  auto explain = [&](const PaddleSlice &slice) {
    return failed(slice.verify(2, [&] { return b.emitError(); })) ? message
                                                                  : "";
  };
  SmallVector<OpFoldResult> one = numbers({0}), two = numbers({0, 0});
  EXPECT_EQ(explain({{1}, one, one, {}, {-1}, {2}}), "");
  EXPECT_EQ(explain({{1}, one, two, {}, {}, {}}),
            "starts, ends and steps need one entry for each axis");
  EXPECT_EQ(explain({{1, -1}, two, two, {}, {}, {}}),
            "axes must be distinct, and lie in [-2, 2)");
  EXPECT_EQ(explain({{1}, one, one, {}, {0}, {}}),
            "decrease_axes has 0, but axes has not");
}
