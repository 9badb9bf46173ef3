//===- Loops.cpp - The loops inside a kernel ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/CPU/Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tx;

LoopNest tx::getRow(const Scatter &scatter) {
  LoopNest row = scatter.nest;
  row.loops.erase(row.loops.begin(),
                  row.loops.begin() + scatter.op.getAxis() + 1);
  row.collapse();
  return row;
}

Condition tx::hasSharedRows(const Scatter &scatter) {
  LoopNest rest = getRow(scatter);
  const Loop &row = rest.loops.back();
  return (row.size == rest.countPoints()) &
         ((row.strides[Scatter::Indices] == 0) | (row.size == 1));
}

Cursor tx::getOrigin(ImplicitLocOpBuilder &b, const LoopNest &nest) {
  return {b, nest.bases, txplan::Memory::Host};
}

void tx::forEachTile(ImplicitLocOpBuilder &b, const LoopNest &nest,
                     const Index &begin, const Index &end,
                     function_ref<void(const Tile &)> emitTile) {
  auto emitBefore = [&](OpBuilder &nested, Location, ValueRange carried) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(nested.getInsertionBlock());
    scf::ConditionOp::create(b, (Index(b, carried[0]) < end).materialize(b),
                             carried);
  };
  auto emitAfter = [&](OpBuilder &nested, Location, ValueRange carried) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(nested.getInsertionBlock());
    Index position(b, carried[0]), left = end - position;
    Loop rows = nest.loops.end()[-2], columns = nest.loops.back();
    Index width = columns.size;
    columns.size = min(width - position % width, left);
    if (!rows.size.is(1))
      rows.size = select(
          columns.size == width,
          min(rows.size - position / width % rows.size, left / width), 1);
    emitTile({getOrigin(b, nest).seek(nest.loops, position), rows, columns});
    scf::YieldOp::create(b,
                         (position + rows.size * columns.size).materialize(b));
  };
  scf::WhileOp::create(b, b.getIndexType(), begin.materialize(b), emitBefore,
                       emitAfter);
}

void tx::forEachPoint(ImplicitLocOpBuilder &b, const Cursor &start,
                      const Loop &loop, PointBody emitPoint) {
  emitFor(b, 0, loop.size, 1,
          [&](const Index &trip) { emitPoint(start.advance(loop, trip)); });
}

void tx::forEachIndependentPoint(TaskLauncher &launcher, const Cursor &start,
                                 const Loop &loop, PointBody emitPoint) {
  ImplicitLocOpBuilder &b = launcher.b;
  forEachPoint(b, start, loop, emitPoint);
  // A single trip needs no loop.
  if (loop.size.getConstant().value_or(2) <= 1)
    return;
  auto forOp = cast<scf::ForOp>(*std::prev(b.getInsertionPoint()));
  LLVM::AccessGroupAttr group = launcher.independentAccesses;
  forOp.walk([&](LLVM::AccessGroupOpInterface access) {
    access.setAccessGroups(b.getArrayAttr(group));
  });
  forOp->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                        b.getContext(), {}, {}, {}, {}, {}, {},
                                        {}, {}, {}, {}, {}, {}, {}, {}, group));
}

Shape tx::getDenseStrides(const Formula &formula) {
  Shape strides;
  for (unsigned access = 0; access < formula.getNumAccesses(); ++access)
    strides.emplace_back(formula.isCounter(access) ? 1
                                                   : formula.getBytes(access));
  return strides;
}

void tx::specialize(ImplicitLocOpBuilder &b, const Loop &loop,
                    ArrayRef<Shape> guesses,
                    function_ref<void(const Loop &)> emit) {
  if (guesses.empty())
    return emit(loop);
  Loop guessed = loop;
  Condition holds = true;
  for (auto [stride, guess] : llvm::zip(guessed.strides, guesses.front())) {
    if (stride.isConstant())
      continue;
    holds = holds & (stride == guess);
    stride = guess;
  }
  emitIf(
      b, holds, [&] { emit(guessed); },
      [&] { specialize(b, loop, guesses.drop_front(), emit); });
}

void tx::assumeNotNegative(ImplicitLocOpBuilder &b, const Index &extent) {
  if (!extent.isConstant())
    LLVM::AssumeOp::create(b, (extent >= 0).materialize(b));
}

void tx::emitPrefetch(ImplicitLocOpBuilder &b, const Cursor &start,
                      unsigned access, const Index &bytes) {
  constexpr uint32_t kRead = 0, kAllLevels = 3, kData = 1;
  emitFor(b, 0, bytes, kCacheLineBytes, [&](const Index &offset) {
    LLVM::Prefetch::create(b, start.shift(access, offset).getPointer(access),
                           kRead, kAllLevels, kData);
  });
}
