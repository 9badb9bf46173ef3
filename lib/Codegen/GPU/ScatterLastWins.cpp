//===- ScatterLastWins.cpp - Each slot elects its last update -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/GPU/Atomics.h"
#include "Codegen/GPU/Schedules.h"
#include "Codegen/GPU/Updates.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tx;

static void launchElection(Launcher &launcher, Scatter &scatter) {
  ImplicitLocOpBuilder &b = launcher.b;
  // Lines that share their indices also share their winners.
  Shape distinct = scatter.getDistinctSizes();
  bool isShort =
      scatter.getLength().getConstant().value_or(INT64_MAX) <= UINT32_MAX;
  IntegerType type = b.getIntegerType(isShort ? 32 : 64);
  unsigned winners = scatter.addSlotTable(type.getWidth() / 8, distinct);
  unsigned position = scatter.addPosition();
  auto getOwn = [&](const Cursor &slot) {
    return resize(b, slot.getNumber(position).materialize(b), type);
  };
  auto compare = [&](arith::CmpIPredicate predicate, const Cursor &slot) {
    Value own = getOwn(slot);
    return Condition(
        b, arith::CmpIOp::create(b, predicate, own, slot.load(winners, type)));
  };

  // After this, only true duplicates need an atomic.
  auto nominate = [&](const Cursor &slot) {
    slot.store(winners, getOwn(slot));
  };
  auto elect = [&](const Cursor &slot) {
    emitIf(b, compare(arith::CmpIPredicate::ugt, slot), [&] {
      Value own = getOwn(slot);
      emitAtomic(b, LLVM::AtomicBinOp::umax, slot.getPointer(winners), own);
    });
  };
  auto assign = [&](const Cursor &slot) {
    emitIf(b, compare(arith::CmpIPredicate::eq, slot),
           [&] { slot.store(Scatter::Dest, scatter.loadUpdate(slot)); });
  };
  launchByUpdate(launcher, scatter, "nominate", distinct, nominate);
  launchByUpdate(launcher, scatter, "elect", distinct, elect);
  launchByUpdate(launcher, scatter, "assign", scatter.getSizes(), assign);
  scatter.releaseTables();
}

namespace {
struct ScatterLastWins : Schedule {
  ScatterLastWins(Launcher &launcher, const Scatter &scatter)
      : launcher(launcher), scatter(scatter) {}

  Condition isLegal() override { return scatter.op.getCombiner().empty(); }

  /// It competes with a thread for each line.
  Condition pays() override {
    const Tuning &tuning = launcher.tuning;
    Condition isLong =
        scatter.getLength() >= tuning[Threshold::LastWinsMinLength];
    if (scatter.op.getAxis() + 1 == scatter.nest.loops.size())
      return isLong;
    Index numSideBySide = scatter.nest.loops.back().size;
    auto areFew = [&](const Index &lanes) {
      return (numSideBySide / lanes <=
              tuning[Threshold::LastWinsMaxSideBySide]) |
             (scatter.countLines() / lanes < tuning[Threshold::ManyLines]);
    };
    // The lanes may depend on addresses, and often make no difference.
    Condition always = areFew(1),
              ever = areFew(scatter.formula.countLanes(kRunBytes));
    return isLong &
           (always.isSameAs(ever) ? always : areFew(countWidestLanes(scatter)));
  }

  void emit() override {
    withWidestRuns(launcher.b, scatter,
                   [&](Scatter &runs) { launchElection(launcher, runs); });
  }

  Launcher &launcher;
  const Scatter &scatter;
};
} // namespace

std::unique_ptr<Schedule> onGPU::createScatterLastWins(Launcher &launcher,
                                                       const Scatter &scatter) {
  return std::make_unique<ScatterLastWins>(launcher, scatter);
}
