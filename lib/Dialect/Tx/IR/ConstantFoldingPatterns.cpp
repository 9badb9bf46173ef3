//===- ConstantFoldingPatterns.cpp - Evaluates constant moves -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RewriteUtils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "tensorx/Dialect/Tx/IR/Patterns.h"

using namespace mlir;
using namespace mlir::tx;

/// A larger constant is only ever folded as a splat.
static constexpr int64_t kMaxFoldedElements = 1024;

/// The first `count` operands of `op`, if they are constants and `op` cannot
/// fail.
static FailureOr<SmallVector<DenseElementsAttr>> getConstants(Operation *op,
                                                              size_t count) {
  SmallVector<DenseElementsAttr> constants(count);
  for (auto [operand, constant] : llvm::zip(op->getOperands(), constants))
    if (!matchPattern(operand, m_Constant(&constant)) || constant.empty())
      return failure();
  auto isStatic = [](Type type) {
    return cast<ShapedType>(type).hasStaticShape();
  };
  // `arith.constant` cannot hold unsigned integers.
  if (!llvm::all_of(op->getResultTypes(), isStatic) || canFail(op) ||
      constants.front().getElementType().isUnsignedInteger())
    return failure();
  return constants;
}

static bool areOneSplat(ArrayRef<DenseElementsAttr> constants) {
  return llvm::all_of(constants, [&](DenseElementsAttr constant) {
    return constant.isSplat() &&
           constant.getRawData() == constants.front().getRawData();
  });
}

/// Replaces the results of `op` by constants. `fill` writes the elements of one
/// result, unless `sources` are all the same splat.
static LogicalResult replaceByConstants(
    PatternRewriter &rewriter, Operation *op,
    ArrayRef<DenseElementsAttr> sources,
    function_ref<void(unsigned, SmallVector<Attribute> &)> fill) {
  bool isSplat = areOneSplat(sources);
  int64_t total = 0;
  for (Type type : op->getResultTypes())
    total += cast<ShapedType>(type).getNumElements();
  if (!isSplat && total > kMaxFoldedElements)
    return failure();
  SmallVector<Value> results;
  for (OpResult result : op->getResults()) {
    auto type = cast<ShapedType>(result.getType());
    DenseElementsAttr value = sources.front();
    if (isSplat) {
      value = value.resizeSplat(type);
    } else {
      SmallVector<Attribute> elements;
      fill(result.getResultNumber(), elements);
      value = DenseElementsAttr::get(type, elements);
    }
    results.push_back(arith::ConstantOp::create(rewriter, op->getLoc(), value));
  }
  rewriter.replaceOp(op, results);
  return success();
}

/// The elements of `type` from dimension `axis` inwards.
static int64_t getRunLength(Type type, int64_t axis) {
  return computeProduct(cast<ShapedType>(type).getShape().drop_front(axis));
}

static void appendRun(DenseElementsAttr source, int64_t first, int64_t count,
                      SmallVector<Attribute> &elements) {
  auto begin = source.value_begin<Attribute>() + first;
  elements.append(begin, begin + count);
}

static LogicalResult foldConcat(ConcatOp op, PatternRewriter &rewriter) {
  auto inputs = getConstants(op, op->getNumOperands());
  if (failed(inputs))
    return failure();
  int64_t axis = getPositiveAxis(op);
  return replaceByConstants(
      rewriter, op, *inputs, [&](unsigned, SmallVector<Attribute> &elements) {
        int64_t numRuns =
            computeProduct(op.getType().getShape().take_front(axis));
        for (int64_t run = 0; run < numRuns; ++run) {
          for (DenseElementsAttr input : *inputs) {
            int64_t length = getRunLength(input.getType(), axis);
            appendRun(input, run * length, length, elements);
          }
        }
      });
}

static LogicalResult foldSplit(SplitOp op, PatternRewriter &rewriter) {
  auto inputs = getConstants(op, 1);
  if (failed(inputs))
    return failure();
  DenseElementsAttr input = inputs->front();
  int64_t axis = getPositiveAxis(op), offset = 0;
  int64_t pitch = getRunLength(input.getType(), axis);
  return replaceByConstants(
      rewriter, op, input,
      [&](unsigned part, SmallVector<Attribute> &elements) {
        int64_t length = getRunLength(op.getType(part), axis);
        for (int64_t first = offset; first < input.size(); first += pitch)
          appendRun(input, first, length, elements);
        offset += length;
      });
}

/// Fails unless the subscript has only numbers, and selects a static shape that
/// is not empty.
template <typename OpT>
static FailureOr<Selection> getStaticSelection(OpT op) {
  StaticShapeContext context;
  FailureOr<Selection> selection = resolveSelection(op, context);
  if (failed(selection) ||
      !llvm::all_of(op.getBounds().getTypes(), llvm::IsaPred<IndexType>) ||
      !llvm::all_of(selection->shape,
                    [](const Index &size) { return size.getConstant() > 0; }))
    return failure();
  return selection;
}

/// Visits each selected position, with the number of its element in `tensor`.
static void
forEachSelected(const Selection &selection, ShapedType tensor,
                function_ref<void(ArrayRef<int64_t>, int64_t)> visit) {
  RankedTensorType selected =
      getTensorType(selection.shape, tensor.getElementType());
  SmallVector<int64_t> strides = computeStrides(selected.getShape());
  for (int64_t i = 0; i < selected.getNumElements(); ++i) {
    SmallVector<int64_t> position = delinearize(i, strides);
    Index number = 0;
    for (auto [range, extent] : llvm::zip(selection.ranges, tensor.getShape()))
      number =
          number * extent + range.start +
          range.step * (range.selectedDim ? position[*range.selectedDim] : 0);
    visit(position, number.getConstant().value_or(0));
  }
}

static LogicalResult foldGetValue(GetValueOp op, PatternRewriter &rewriter) {
  auto operands = getConstants(op, 1);
  FailureOr<Selection> selection = getStaticSelection(op);
  if (failed(operands) || failed(selection))
    return failure();
  DenseElementsAttr source = operands->front();
  auto fill = [&](unsigned, SmallVector<Attribute> &elements) {
    forEachSelected(*selection, source.getType(),
                    [&](ArrayRef<int64_t>, int64_t from) {
                      appendRun(source, from, 1, elements);
                    });
  };
  return replaceByConstants(rewriter, op, source, fill);
}

static LogicalResult foldSetValue(SetValueOp op, PatternRewriter &rewriter) {
  auto operands = getConstants(op, 2);
  if (failed(operands) || op.getReduce() != Reduction::Assign)
    return failure();
  FailureOr<Selection> selection = getStaticSelection(op);
  if (failed(selection))
    return failure();
  DenseElementsAttr value = (*operands)[0], dest = (*operands)[1];
  auto fill = [&](unsigned, SmallVector<Attribute> &elements) {
    appendRun(dest, 0, dest.size(), elements);
    forEachSelected(*selection, dest.getType(),
                    [&](ArrayRef<int64_t> position, int64_t to) {
                      int64_t from = 0, stride = 1;
                      for (auto [coordinate, extent] : llvm::zip(
                               llvm::reverse(position),
                               llvm::reverse(value.getType().getShape()))) {
                        from += coordinate % extent * stride;
                        stride *= extent;
                      }
                      elements[to] = value.getValues<Attribute>()[from];
                    });
  };
  return replaceByConstants(rewriter, op, *operands, fill);
}

void tx::populateConstantFoldingPatterns(RewritePatternSet &patterns) {
  patterns.add(foldConcat);
  patterns.add(foldSplit);
  patterns.add(foldGetValue);
  patterns.add(foldSetValue);
}
