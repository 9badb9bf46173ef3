//===- UpstreamOps.cpp - From upstream ops to assemble --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxToTxPlan/Planner.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::txplan;

Value Planner::compute(Type type, const Shape &shape, ArrayRef<Source> sources,
                       function_ref<Value(ValueRange)> emit) {
  Region body;
  buildBody(b, body, getArgumentTypes(sources), emit);
  Piece piece = {shape, getIdentityWindow(shape.size()),
                 SmallVector<Source, 1>(sources), &body};
  // A body that returns its only element is a move.
  if (sources.size() == 1 && isa<TensorType>(sources[0].buffer.getType()) &&
      body.front().back().getOperand(0) == body.getArgument(0))
    piece.body = nullptr;
  return assembleNew(type, shape, piece);
}

/// Bodies compute on signless integers.
static Value dropSign(ImplicitLocOpBuilder &b, Value scalar) {
  if (!scalar.getType().isUnsignedInteger())
    return scalar;
  return UnrealizedConversionCastOp::create(b, getBodyType(scalar.getType()),
                                            scalar)
      .getResult(0);
}

Planner::Results Planner::plan(linalg::LinalgOp op) {
  FailureOr<Shape> loops = resolveLoopShape(op, *this);
  if (failed(loops) || op.getNumReductionLoops() > 0)
    return {};
  unsigned numLoops = loops->size();
  Results results;
  for (OpOperand &init : op.getDpsInitsMutable()) {
    // Loop over the result's own dimensions, so that it is written in order.
    Window order =
        getWindow(inversePermutation(op.getMatchingIndexingMap(&init)));
    SmallVector<Source, 2> sources;
    SmallVector<Value> elements;
    IRMapping mapping;
    for (OpOperand &operand : op->getOpOperands()) {
      BlockArgument element = op.getMatchingBlockArgument(&operand);
      if (!element || element.use_empty())
        continue;
      if (!isa<TensorType>(operand.get().getType())) {
        mapping.map(element, dropSign(b, operand.get()));
        continue;
      }
      Window window = getWindow(op.getMatchingIndexingMap(&operand));
      sources.push_back({operand.get(), compose(window, order, numLoops)});
      elements.push_back(element);
    }
    for (linalg::IndexOp index : op.getBlock()->getOps<linalg::IndexOp>()) {
      sources.push_back({Index(0).materialize(b), {order[index.getDim()]}});
      elements.push_back(index);
    }

    auto emit = [&](ValueRange arguments) {
      mapping.map(elements, arguments);
      for (Operation &nested : op.getBlock()->without_terminator()) {
        if (isa<linalg::IndexOp>(nested))
          continue;
        auto operands =
            llvm::map_to_vector(nested.getOperands(), [&](Value operand) {
              return dropSign(b, mapping.lookupOrDefault(operand));
            });
        Value result = nested.getResult(0);
        mapping.map(result, isa<UnrealizedConversionCastOp>(nested)
                                ? operands.front()
                                : clone(b, &nested,
                                        getBodyType(result.getType()), operands)
                                      ->getResult(0));
      }
      return dropSign(
          b, mapping.lookupOrDefault(op.getMatchingYieldValue(&init)->get()));
    };
    results.push_back(
        compute(init.get().getType(), getShape(init.get()), sources, emit));
  }
  return results;
}

Planner::Results Planner::plan(tensor::SplatOp op) {
  return {compute(op.getType(), getResultShapes(op).front(), {},
                  [&](ValueRange) { return dropSign(b, op.getInput()); })};
}

/// A splat becomes a fill, so that it is never expanded.
Planner::Results Planner::plan(arith::ConstantOp op) {
  auto elements = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!elements || !elements.isSplat() || elements.empty())
    return {};
  auto emit = [&](ValueRange) -> Value {
    Attribute value = elements.getSplatValue<Attribute>();
    Type type = getBodyType(op.getType());
    if (auto parts = dyn_cast<ArrayAttr>(value))
      return complex::ConstantOp::create(b, type, parts);
    if (auto integer = dyn_cast<IntegerAttr>(value))
      value = b.getIntegerAttr(type, integer.getValue());
    return arith::ConstantOp::create(b, cast<TypedAttr>(value));
  };
  return {compute(op.getType(), getStaticShape(op.getType()), {}, emit)};
}

Planner::Results Planner::planElementwise(Operation *op) {
  if (!OpTrait::hasElementwiseMappableTraits(op) || op->getNumResults() != 1)
    return {};
  // A choice between whole tensors, whose shapes may differ.
  if (auto choice = dyn_cast<arith::SelectOp>(op);
      choice && !isa<TensorType>(choice.getCondition().getType())) {
    auto branch =
        scf::IfOp::create(b, choice.getType(), choice.getCondition(),
                          /*addThenBlock=*/true, /*addElseBlock=*/true);
    for (auto [region, value] :
         llvm::zip(branch->getRegions(), op->getOperands().drop_front())) {
      OpBuilder builder(region);
      scf::YieldOp::create(builder, op->getLoc(), value);
    }
    return {branch.getResult(0)};
  }

  Shape shape = getResultShapes(op).front();
  SmallVector<Source, 2> sources;
  for (Value operand : op->getOperands())
    sources.push_back({operand, getIdentityWindow(shape.size())});
  Type type = op->getResult(0).getType();
  return {compute(type, shape, sources, [&](ValueRange elements) {
    return clone(b, op, getBodyType(type), elements)->getResult(0);
  })};
}
