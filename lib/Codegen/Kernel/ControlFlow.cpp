//===- ControlFlow.cpp - Branches and loops on folding numbers ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/ControlFlow.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tx;

void tx::emitIf(ImplicitLocOpBuilder &b, const Condition &condition,
                function_ref<void()> emitThen, function_ref<void()> emitElse) {
  if (condition.isConstant()) {
    if (function_ref<void()> emit = condition.isTrue() ? emitThen : emitElse)
      emit();
    return;
  }
  auto branch = scf::IfOp::create(b, condition.materialize(b), bool(emitElse));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(branch.thenYield());
  emitThen();
  if (emitElse) {
    b.setInsertionPoint(branch.elseYield());
    emitElse();
  }
}

Values tx::emitChoice(ImplicitLocOpBuilder &b, const Condition &condition,
                      function_ref<Values()> emitThen,
                      function_ref<Values()> emitElse) {
  if (condition.isConstant())
    return condition.isTrue() ? emitThen() : emitElse();
  auto emitSide = [&](function_ref<Values()> emit) {
    return [&b, emit](OpBuilder &nested, Location) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(nested.getInsertionBlock());
      scf::YieldOp::create(b, emit());
    };
  };
  return scf::IfOp::create(b, condition.materialize(b), emitSide(emitThen),
                           emitSide(emitElse))
      .getResults();
}

void tx::emitFor(ImplicitLocOpBuilder &b, const Index &begin, const Index &end,
                 const Index &step, function_ref<void(Index)> emitBody) {
  emitFold(b, begin, end, step, {}, [&](const Index &trip, ValueRange) {
    emitBody(trip);
    return Values();
  });
}

Values tx::emitFold(ImplicitLocOpBuilder &b, const Index &begin,
                    const Index &end, const Index &step, ValueRange initial,
                    function_ref<Values(Index, ValueRange)> emitBody) {
  if (begin.isConstant() && end.isConstant() && step.isConstant() &&
      (begin + step >= end).isTrue())
    return (begin < end).isTrue() ? emitBody(begin, initial) : Values(initial);
  SmallVector<Value> bounds = materialize(b, {begin, end, step});
  auto emitTrip = [&](OpBuilder &nested, Location, Value trip,
                      ValueRange carried) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(nested.getInsertionBlock());
    scf::YieldOp::create(b, emitBody({b, trip}, carried));
  };
  return scf::ForOp::create(b, bounds[0], bounds[1], bounds[2], initial,
                            emitTrip)
      .getResults();
}

Values tx::emitWhile(ImplicitLocOpBuilder &b, ValueRange initial,
                     function_ref<Condition(ValueRange)> emitTest,
                     function_ref<Values(ValueRange)> emitBody) {
  auto loop =
      scf::WhileOp::create(b, initial.getTypes(), initial, nullptr, nullptr);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(loop.getBeforeBody());
  ValueRange carried = loop.getBeforeArguments();
  scf::ConditionOp::create(b, emitTest(carried).materialize(b), carried);
  b.setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(b, emitBody(loop.getAfterArguments()));
  return loop.getResults();
}
