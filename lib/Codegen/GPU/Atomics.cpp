//===- Atomics.cpp - Combines an update into shared slots -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/GPU/Atomics.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tx;
using LLVM::AtomicBinOp;

static constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;
static constexpr StringLiteral kDeviceScope = "device";

Value tx::emitAtomic(ImplicitLocOpBuilder &b, AtomicBinOp kind, Value pointer,
                     Value operand) {
  return LLVM::AtomicRMWOp::create(b, kind, pointer, operand, kRelaxed,
                                   kDeviceScope);
}

void tx::emitRacingStore(ImplicitLocOpBuilder &b, Value pointer, Value word) {
  LLVM::StoreOp::create(b, word, pointer,
                        word.getType().getIntOrFloatBitWidth() / 8,
                        /*isVolatile=*/false, /*isNonTemporal=*/false,
                        /*isInvariantGroup=*/false, kRelaxed, kDeviceScope);
}

static std::optional<AtomicBinOp> matchAtomic(txplan::ScatterOp op,
                                              bool addsFloats) {
  std::optional<txplan::Combiner> kind = op.getKind();
  Type type = getElementTypeOrSelf(op.getDest());
  bool isUnsigned = type.isUnsignedInteger();
  if (isa<FloatType>(type) && kind == txplan::Combiner::Add && addsFloats)
    return AtomicBinOp::fadd;
  if (!kind || isa<FloatType>(type))
    return std::nullopt;
  if (*kind == txplan::Combiner::Add)
    return AtomicBinOp::add;
  if (*kind == txplan::Combiner::Min)
    return isUnsigned ? AtomicBinOp::umin : AtomicBinOp::min;
  return isUnsigned ? AtomicBinOp::umax : AtomicBinOp::max;
}

AtomicCombiner::AtomicCombiner(ImplicitLocOpBuilder &b, const Scatter &scatter,
                               const Chip &chip, Place place)
    : b(b), scatter(scatter), chip(chip), type(scatter.op.getSumType()),
      // Hardware adds floats in shared memory by compare-and-swap anyway, and
      // one of 16 bits anywhere: on a whole word, past a buffer's end too.
      native(
          matchAtomic(scatter.op, place == Place::Global &&
                                      scatter.getSumBits().getWidth() >= 32)),
      word(scatter.getSumBits()) {
  if (word.getWidth() < 32)
    word = b.getI32Type();
}

bool AtomicCombiner::retries() const {
  std::optional<txplan::Combiner> kind = scatter.op.getKind();
  return !native && kind != txplan::Combiner::Min &&
         kind != txplan::Combiner::Max;
}

bool AtomicCombiner::hasRuns() const {
  return native == AtomicBinOp::fadd && type.isF32() && !widens() &&
         chip.capability >= 90 && scatter.formula.countLanes(kRunBytes) == 4;
}

Value AtomicCombiner::widen(Value bits) const {
  if (word == scatter.getSumBits())
    return bits;
  if (native == AtomicBinOp::min || native == AtomicBinOp::max)
    return arith::ExtSIOp::create(b, word, bits);
  return resize(b, bits, word);
}

void AtomicCombiner::combineBySwap(Value pointer, Value update) const {
  Value first =
      LLVM::LoadOp::create(b, word, pointer, word.getWidth() / 8,
                           /*isVolatile=*/false, /*isNonTemporal=*/false,
                           /*isInvariant=*/false,
                           /*isInvariantGroup=*/false, kRelaxed, kDeviceScope);
  auto differ = [&](Value lhs, Value rhs) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, lhs, rhs);
  };
  auto emitAttempt = [&](OpBuilder &nested, Location, ValueRange carried) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(nested.getInsertionBlock());
    Value expected = carried[0];
    Value next = widen(
        scatter.emitCombine(resize(b, expected, scatter.getSumBits()), update));
    auto swap = [&]() -> Values {
      Value pair = LLVM::AtomicCmpXchgOp::create(
          b, pointer, expected, next, kRelaxed, kRelaxed, kDeviceScope);
      return {LLVM::ExtractValueOp::create(b, pair, 0)};
    };
    // An update that changes nothing needs no write.
    Value seen = emitChoice(b, {b, differ(next, expected)}, swap,
                            [&] { return Values{expected}; })[0];
    scf::ConditionOp::create(b, differ(seen, expected), seen);
  };
  scf::WhileOp::create(b, word, first, emitAttempt,
                       [](OpBuilder &nested, Location loc, ValueRange carried) {
                         scf::YieldOp::create(nested, loc, carried);
                       });
}

/// The f32 atomic flushes subnormals. From 2^-100 up, an update swamps a
/// subnormal sum, and cancels to nothing less than a normal number.
Condition AtomicCombiner::isSafeToAdd(Value update) const {
  constexpr int64_t kSafeMagnitude = (127 - 100) << 23;
  if (!type.isF32())
    return true;
  return (Index(b, resize(b, update, b.getIndexType())) & INT32_MAX) >=
         kSafeMagnitude;
}

void AtomicCombiner::combineRun(Value pointer, Value run) const {
  Values lanes = vector::ToElementsOp::create(b, run).getResults();
  Condition isSafe = true;
  Values operands = {pointer};
  for (Value lane : lanes) {
    isSafe = isSafe & isSafeToAdd(lane);
    operands.push_back(LLVM::BitcastOp::create(b, type, lane));
  }
  auto emitWhole = [&] {
    // LLVM would expand an atomicrmw of a vector into compare-and-swap.
    LLVM::InlineAsmOp::create(
        b, TypeRange(), operands,
        "red.relaxed.gpu.global.add.v4.f32 [$0], {$1, $2, $3, $4};",
        "l,f,f,f,f,~{memory}", /*has_side_effects=*/true,
        /*is_align_stack=*/false, LLVM::TailCallKind::None,
        LLVM::AsmDialectAttr(), ArrayAttr());
  };
  emitIf(b, isSafe, emitWhole, [&] {
    for (auto [position, lane] : llvm::enumerate(lanes))
      combine(LLVM::GEPOp::create(b, pointer.getType(), word, pointer,
                                  ArrayRef<LLVM::GEPArg>(int32_t(position))),
              lane);
  });
}

void AtomicCombiner::combine(Value pointer, Value update) const {
  if (isa<VectorType>(update.getType()))
    return combineRun(pointer, update);
  if (!native)
    return combineBySwap(pointer, update);
  if (native != AtomicBinOp::fadd)
    return (void)emitAtomic(b, *native, pointer, widen(update));
  emitIf(
      b, isSafeToAdd(update),
      [&] {
        emitAtomic(b, *native, pointer,
                   LLVM::BitcastOp::create(b, type, update));
      },
      [&] { combineBySwap(pointer, update); });
}
