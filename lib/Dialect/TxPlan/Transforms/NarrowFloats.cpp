//===- NarrowFloats.cpp - bf16 and fp8 as integers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "NarrowFloats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::arith;

static constexpr unsigned kSingleMantissaBits = 23;
static constexpr int kSingleBias = 127;
static constexpr uint32_t kSingleSign = 0x80000000;
static constexpr uint32_t kSingleInfinity = 0x7f800000;
static constexpr uint32_t kSingleNaN = 0x7fc00000;

namespace {
struct Format {
  explicit Format(FloatType type)
      : semantics(type.getFloatSemantics()), width(type.getWidth()),
        mantissaBits(type.getFPMantissaWidth() - 1),
        bias(1 - APFloat::semanticsMinExponent(semantics)) {}

  static uint32_t getCode(const APFloat &value) {
    return value.bitcastToAPInt().getZExtValue();
  }
  uint32_t getLargest() const {
    return getCode(APFloat::getLargest(semantics));
  }
  uint32_t getNaN() const { return getCode(APFloat::getQNaN(semantics)); }
  bool hasInfinity() const { return APFloat::semanticsHasInf(semantics); }
  unsigned getDroppedBits() const { return kSingleMantissaBits - mantissaBits; }
  /// What turns this format's exponent field into that of `f32`.
  uint32_t getRebias() const {
    return (kSingleBias - bias) << kSingleMantissaBits;
  }
  /// The exponent of the least subnormal.
  int getUnitExponent() const {
    return 1 - bias - static_cast<int>(mantissaBits);
  }

  const llvm::fltSemantics &semantics;
  unsigned width, mantissaBits;
  int bias;
};

/// Operations on 32-bit words.
struct Words {
  Value get(uint32_t word) {
    return ConstantOp::create(b,
                              b.getI32IntegerAttr(static_cast<int32_t>(word)));
  }
  Value getPowerOfTwo(int exponent) {
    return ConstantOp::create(b, b.getF32FloatAttr(std::ldexp(1.0F, exponent)));
  }
  template <typename OpT>
  Value apply(Value lhs, uint32_t rhs) {
    return OpT::create(b, lhs, get(rhs));
  }
  Value choose(Value lhs, CmpIPredicate predicate, uint32_t rhs, Value ifTrue,
               Value ifFalse) {
    Value holds = CmpIOp::create(b, predicate, lhs, get(rhs));
    return SelectOp::create(b, holds, ifTrue, ifFalse);
  }
  Value fromFloat(Value single) {
    return BitcastOp::create(b, b.getI32Type(), single);
  }
  Value toFloat(Value word) {
    return BitcastOp::create(b, b.getF32Type(), word);
  }

  ImplicitLocOpBuilder &b;
};
} // namespace

bool txplan::isNarrowFloat(Type type) {
  return isa<BFloat16Type, Float8E4M3FNType, Float8E5M2Type>(type);
}

Value txplan::emitWiden(ImplicitLocOpBuilder &b, Value narrow) {
  Format format(cast<FloatType>(narrow.getType()));
  Words words{b};
  Value code = ExtUIOp::create(
      b, b.getI32Type(),
      BitcastOp::create(b, b.getIntegerType(format.width), narrow));
  Value topAligned = words.apply<ShLIOp>(code, 32 - format.width);
  if (format.bias == kSingleBias)
    return words.toFloat(topAligned);

  Value magnitude = words.apply<AndIOp>(code, (1U << (format.width - 1)) - 1);
  Value normal = words.apply<AddIOp>(
      words.apply<ShLIOp>(magnitude, format.getDroppedBits()),
      format.getRebias());
  Value units = UIToFPOp::create(b, b.getF32Type(), magnitude);
  Value subnormal = words.fromFloat(
      MulFOp::create(b, units, words.getPowerOfTwo(format.getUnitExponent())));
  Value bits = words.choose(magnitude, CmpIPredicate::ult,
                            1U << format.mantissaBits, subnormal, normal);
  bits = words.choose(magnitude, CmpIPredicate::ugt, format.getLargest(),
                      words.get(kSingleNaN), bits);
  if (format.hasInfinity())
    bits = words.choose(magnitude, CmpIPredicate::eq, format.getLargest() + 1,
                        words.get(kSingleInfinity), bits);
  return words.toFloat(
      OrIOp::create(b, bits, words.apply<AndIOp>(topAligned, kSingleSign)));
}

Value txplan::emitNarrow(ImplicitLocOpBuilder &b, Value single,
                         FloatType type) {
  Format format(type);
  Words words{b};
  Value bits = words.fromFloat(single);
  Value magnitude = words.apply<AndIOp>(bits, ~kSingleSign);

  unsigned dropped = format.getDroppedBits();
  Value isOdd =
      words.apply<AndIOp>(words.apply<ShRUIOp>(magnitude, dropped), 1);
  uint32_t almostHalf = (1U << (dropped - 1)) - 1;
  Value code = words.apply<ShRUIOp>(
      words.apply<AddIOp>(AddIOp::create(b, magnitude, isOdd),
                          almostHalf - format.getRebias()),
      dropped);
  if (format.bias != kSingleBias) {
    // Adding a number whose last place is the least subnormal rounds to that.
    Value anchor = words.getPowerOfTwo(format.getUnitExponent() +
                                       static_cast<int>(kSingleMantissaBits));
    Value sum = AddFOp::create(b, words.toFloat(magnitude), anchor);
    Value subnormal =
        SubIOp::create(b, words.fromFloat(sum), words.fromFloat(anchor));
    code = words.choose(magnitude, CmpIPredicate::ult,
                        format.getRebias() + (1U << kSingleMantissaBits),
                        subnormal, code);
  }
  // The code after the largest is infinity, or NaN in a format without one.
  code = words.apply<MinUIOp>(code, format.getLargest() + 1);
  code = words.choose(magnitude, CmpIPredicate::ugt, kSingleInfinity,
                      words.get(format.getNaN()), code);
  Value sign = words.apply<ShRUIOp>(words.apply<AndIOp>(bits, kSingleSign),
                                    32 - format.width);
  return BitcastOp::create(b, type,
                           TruncIOp::create(b, b.getIntegerType(format.width),
                                            OrIOp::create(b, code, sign)));
}

Value txplan::emitRoundToOdd(ImplicitLocOpBuilder &b, Value wide) {
  Words words{b};
  Value nearest = TruncFOp::create(b, b.getF32Type(), wide);
  Value rounded =
      math::AbsFOp::create(b, ExtFOp::create(b, wide.getType(), nearest));
  Value exact = math::AbsFOp::create(b, wide);
  auto holds = [&](CmpFPredicate predicate) -> Value {
    return ExtUIOp::create(b, b.getI32Type(),
                           CmpFOp::create(b, predicate, rounded, exact));
  };
  Value towardZero =
      SubIOp::create(b, words.fromFloat(nearest), holds(CmpFPredicate::OGT));
  return words.toFloat(OrIOp::create(b, towardZero, holds(CmpFPredicate::ONE)));
}
