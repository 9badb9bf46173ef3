//===- ShapeRules.cpp - Constraints and result shapes of tx ops -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Dialect/Tx/IR/ShapeRules.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tx;

static SmallVector<Shape, 1> oneResult(Shape shape) {
  return {std::move(shape)};
}

static int64_t getRank(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getRank();
}

FailureOr<int64_t> tx::resolveAxis(int64_t axis, int64_t rank,
                                   ShapeContext &context) {
  if (axis < -rank || axis >= rank)
    return context.reject("axis {0} is out of range for rank {1} (C2)",
                          {axis, rank});
  return normalizeAxis(axis, rank);
}

//===----------------------------------------------------------------------===//
// concat and split
//===----------------------------------------------------------------------===//

ResultShapes tx::inferShapes(ConcatOp::Adaptor op, ShapeContext &context) {
  ValueRange inputs = op.getInputs();
  int64_t count = inputs.size();
  if (count < 1 || count > kMaxParts)
    return context.reject("takes 1 to {0} inputs, but has {1} (C1)",
                          {kMaxParts, count});
  int64_t rank = getRank(inputs[0]);
  for (int64_t position = 1; position < count; ++position) {
    Value input = inputs[position];
    if (getElementTypeOrSelf(input) != getElementTypeOrSelf(inputs[0]))
      return context.reject(
          "input {0} has another element type than input 0 (C1)", {position});
    if (getRank(input) != rank)
      return context.reject("input {0} has rank {1}, but input 0 has {2} (C1)",
                            {position, getRank(input), rank});
  }
  FailureOr<int64_t> axis = resolveAxis(op.getAxis(), rank, context);
  if (failed(axis))
    return failure();

  Shape result = context.getShape(inputs[0]);
  for (int64_t position = 1; position < count; ++position) {
    Shape shape = context.getShape(inputs[position]);
    for (int64_t dim = 0; dim < rank; ++dim) {
      if (dim == *axis) {
        result[dim] = addSaturating(result[dim], shape[dim], kMaxBytes);
        continue;
      }
      context.require(shape[dim] == result[dim],
                      "input {0} has extent {1} in dimension {2}, but the "
                      "inputs before it have {3} (C3)",
                      {position, shape[dim], dim, result[dim]});
      if (shape[dim].isConstant())
        result[dim] = shape[dim];
    }
  }
  return oneResult(result);
}

ResultShapes tx::inferShapes(SplitOp::Adaptor op, ShapeContext &context) {
  ArrayRef<int64_t> literals = op.getStaticSizes();
  int64_t count = literals.size();
  if (count < 1 || count > kMaxParts)
    return context.reject("takes 1 to {0} sizes, but has {1} (C1)",
                          {kMaxParts, count});
  if (llvm::count(literals, ShapedType::kDynamic) !=
      static_cast<int64_t>(op.getSizes().size()))
    return context.reject("has a size that is neither a value nor a "
                          "non-negative literal (C3)");
  Shape shape = context.getShape(op.getInput());
  FailureOr<int64_t> axis = resolveAxis(op.getAxis(), shape.size(), context);
  if (failed(axis))
    return failure();

  SmallVector<Shape, 1> parts;
  Index total = 0, knownTotal = 0;
  for (OpFoldResult entry :
       getMixedValues(literals, op.getSizes(), op.getInput().getContext())) {
    Index size = context.getIndex(entry);
    context.require(size >= 0, "size {0} is negative (C3)", size);
    Index &sum = size.isConstant() ? knownTotal : total;
    sum = addSaturating(sum, min(size, kMaxBytes), kMaxBytes);
    parts.push_back(shape);
    parts.back()[*axis] = size;
  }
  total = addSaturating(total, knownTotal, kMaxBytes);
  // The constant sizes alone may already be too much.
  bool overshoots = (knownTotal > shape[*axis]).isTrue();
  context.require(overshoots ? false : total == shape[*axis],
                  "sizes add up to {0}, but the axis has extent {1} (C4)",
                  {total.isUnknown() ? knownTotal : total, shape[*axis]});
  return parts;
}

//===----------------------------------------------------------------------===//
// matrix_rank
//===----------------------------------------------------------------------===//

Index tx::broadcastExtent(const Index &lhs, const Index &rhs) {
  if (lhs.isConstant())
    return lhs.is(1) ? rhs : lhs;
  return select(rhs == 1, lhs, rhs);
}

ResultShapes tx::inferShapes(MatrixRankOp::Adaptor op, ShapeContext &context) {
  Shape input = context.getShape(op.getInput());
  if (input.size() < 2)
    return context.reject("the input has rank {0}, but needs 2 or more (C1)",
                          {getRank(op.getInput())});
  if (op.getTol() && (op.getAtol() || op.getRtol()))
    return context.reject("tol excludes atol and rtol (C2)");

  Shape result(ArrayRef(input).drop_back(2));
  for (Value tolerance : {op.getTol(), op.getAtol(), op.getRtol()}) {
    if (!tolerance)
      continue;
    Shape shape = context.getShape(tolerance);
    if (shape.size() > result.size())
      result.insert(result.begin(), shape.size() - result.size(), Index(1));
    for (auto [extent, own] :
         llvm::zip(llvm::reverse(result), llvm::reverse(shape))) {
      context.require((extent == own) | (extent == 1) | (own == 1),
                      "a tolerance's extent {0} does not broadcast with the "
                      "batch's {1} (C3)",
                      {own, extent});
      extent = broadcastExtent(extent, own);
    }
  }
  if (op.getHermitian()) {
    Index rows = input.end()[-2], columns = input.back();
    context.require((rows == columns) | isEmpty(input),
                    "hermitian needs square matrices, but has {0}x{1} (C4)",
                    {rows, columns});
  }
  return oneResult(result);
}

//===----------------------------------------------------------------------===//
// Any op
//===----------------------------------------------------------------------===//

void tx::requireWithinLimits(ArrayRef<Index> shape, Type elementType,
                             ShapeContext &context) {
  int64_t rank = shape.size();
  context.require(rank <= kMaxRank, "rank {0} is above the limit of {1}",
                  {rank, kMaxRank});
  // Unknown extents count as 1: the known ones alone may be too many.
  Index bytes = getStorageBytes(elementType);
  for (const Index &extent : shape)
    if (!extent.isUnknown())
      bytes = mulSaturating(bytes, max(extent, 1), kMaxBytes);
  Condition fits = bytes < kMaxBytes;
  if (fits.isTrue())
    return;
  std::string extents;
  for (int64_t dim = 0; dim < rank; ++dim)
    extents += (dim ? "x{" : "{") + std::to_string(dim) + "}";
  context.require(
      fits, "shape " + extents + " overflows the limit of 2^62 bytes", shape);
}

ResultShapes tx::applyShapeRules(Operation *op, ShapeContext &context) {
  llvm::SaveAndRestore subject(context.subject, op->getName().stripDialect());
  ResultShapes shapes =
      TypeSwitch<Operation *, ResultShapes>(op)
          .Case<ConcatOp, SplitOp, GetValueOp, SetValueOp, TakeAlongAxisOp,
                PutAlongAxisOp, MatrixRankOp>(
              [&](auto txOp) { return inferShapes(txOp, context); })
          .Default(
              [&](Operation *) { return inferUpstreamShapes(op, context); });
  if (failed(shapes))
    return failure();
  int64_t count = shapes->size();
  if (count != op->getNumResults())
    return context.reject("has {0} results, but needs {1} (C1)",
                          {op->getNumResults(), count});

  for (int64_t result = 0; result < count; ++result) {
    Shape &shape = (*shapes)[result];
    Shape declared = getStaticShape(op->getResult(result).getType());
    int64_t rank = shape.size(), declaredRank = declared.size();
    if (rank != declaredRank)
      return context.reject("result {0} has rank {1}, but its type says {2}",
                            {result, rank, declaredRank});
    for (int64_t dim = 0; dim < rank; ++dim) {
      if (declared[dim].isUnknown())
        continue;
      context.require(
          shape[dim] == declared[dim],
          "result {0} has extent {1} in dimension {2}, but its type says {3}",
          {result, shape[dim], dim, declared[dim]});
      shape[dim] = declared[dim];
    }
  }
  return shapes;
}

/// Whether `lookup` is not checked, or has only constants that are in range.
static bool isInRange(const Selection::Lookup &lookup) {
  if (lookup.isChecked.isFalse())
    return true;
  std::optional<int64_t> extent = lookup.extent.getConstant();
  DenseIntElementsAttr indices;
  if (!extent || !matchPattern(lookup.indices.tensor, m_Constant(&indices)))
    return false;
  auto isValid = [&](const APInt &index) {
    if (indices.getElementType().isUnsignedInteger())
      return index.ult(*extent);
    return index.sge(-*extent) && index.slt(*extent);
  };
  return indices.isSplat() ? isValid(indices.getSplatValue<APInt>())
                           : llvm::all_of(indices, isValid);
}

bool tx::canFail(Operation *op) {
  StaticShapeContext context;
  if (failed(applyShapeRules(op, context)) || !context.allConstraintsHold())
    return true;
  return TypeSwitch<Operation *, bool>(op)
      .Case<GetValueOp, SetValueOp, TakeAlongAxisOp, PutAlongAxisOp>(
          [&](auto known) {
            return !llvm::all_of(resolveSelection(known, context)->lookups,
                                 isInRange);
          })
      .Case([&](MatrixRankOp rank) {
        return !isEmpty(context.getShape(rank.getInput())).isTrue();
      })
      .Default(false);
}
