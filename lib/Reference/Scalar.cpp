//===- Scalar.cpp - The meaning of scalar ops -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Floats are computed in double precision and rounded once, which is exact for
// the basic operations on every narrower type.

#include "Semantics.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "tensorx/Dialect/Tx/Utils/Integers.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::tx::reference;
using Complex = std::complex<double>;

static constexpr auto kNearest = APFloat::rmNearestTiesToEven;

static const llvm::fltSemantics &getSemantics(Type type) {
  return cast<FloatType>(type).getFloatSemantics();
}

static APFloat toFloat(Scalar scalar, Type type) {
  return {getSemantics(type), scalar.toInteger(type)};
}

static Scalar fromFloat(const APFloat &value) {
  return Scalar::fromInteger(value.bitcastToAPInt());
}

static Scalar fromBool(bool value) { return {{value}}; }

Scalar Scalar::load(const Array &array, int64_t position) {
  Scalar scalar;
  std::memcpy(scalar.words, array.getElement(position),
              array.getElementBytes());
  return scalar;
}

void Scalar::store(const Array &array, int64_t position) const {
  std::memcpy(array.getElement(position), words, array.getElementBytes());
}

APInt Scalar::toInteger(Type type) const {
  return {getWidth(type), type.isInteger(1) ? words[0] != 0 : words[0]};
}

double Scalar::toDouble(Type type) const {
  return toFloat(*this, type).convertToDouble();
}

Scalar Scalar::fromDouble(double value, Type type) {
  APFloat number(value);
  bool losesInfo = false;
  number.convert(getSemantics(type), kNearest, &losesInfo);
  return fromFloat(number);
}

Complex Scalar::toComplex(Type type) const {
  auto complex = dyn_cast<ComplexType>(type);
  if (!complex)
    return toDouble(type);
  Type part = complex.getElementType();
  Scalar real = {{part.isF64() ? words[0] : words[0] & UINT32_MAX}};
  Scalar imaginary = {{part.isF64() ? words[1] : words[0] >> 32}};
  return {real.toDouble(part), imaginary.toDouble(part)};
}

Scalar Scalar::fromComplex(Complex value, Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  if (!complex)
    return fromDouble(value.real(), type);
  Type part = complex.getElementType();
  uint64_t real = fromDouble(value.real(), part).words[0];
  uint64_t imaginary = fromDouble(value.imag(), part).words[0];
  return part.isF64() ? Scalar{{real, imaginary}}
                      : Scalar{{real | imaginary << 32}};
}

static APInt raise(APInt base, const APInt &exponent) {
  APInt power(base.getBitWidth(), 1);
  if (exponent.isNegative() && !base.abs().isOne())
    return APInt::getZero(base.getBitWidth());
  for (unsigned bit = 0; bit < exponent.getBitWidth();
       ++bit, base *= APInt(base))
    if (exponent[bit])
      power *= base;
  return power;
}

static APInt evaluateDivision(StringRef name, const APInt &a, APInt b) {
  using namespace llvm::APIntOps;
  using Rounding = APInt::Rounding;
  // Where hardware would trap, the divisor counts as 1.
  bool isSigned = name.ends_with("si");
  if (b.isZero() || (isSigned && a.isMinSignedValue() && b.isAllOnes()))
    b = 1;
  if (name.starts_with("rem"))
    return isSigned ? a.srem(b) : a.urem(b);
  Rounding rounding = name.starts_with("ceil")    ? Rounding::UP
                      : name.starts_with("floor") ? Rounding::DOWN
                                                  : Rounding::TOWARD_ZERO;
  return isSigned ? RoundingSDiv(a, b, rounding) : RoundingUDiv(a, b, rounding);
}

static APInt evaluateInteger(StringRef name, const APInt &a, const APInt &b) {
  using namespace llvm::APIntOps;
  if (name.contains("div") || name.starts_with("rem"))
    return evaluateDivision(name, a, b);
  if (name == "ipowi")
    return raise(a, b);
  unsigned width = a.getBitWidth(), shift = b.getZExtValue() % width;
  return llvm::StringSwitch<APInt>(name)
      .Case("addi", a + b)
      .Case("subi", a - b)
      .Case("muli", a * b)
      .Case("andi", a & b)
      .Case("ori", a | b)
      .Case("xori", a ^ b)
      .Case("shli", a.shl(shift))
      .Case("shrsi", a.ashr(shift))
      .Case("shrui", a.lshr(shift))
      .Case("minsi", smin(a, b))
      .Case("maxsi", smax(a, b))
      .Case("minui", umin(a, b))
      .Case("maxui", umax(a, b))
      .Case("absi", a.abs())
      .Case("ctlz", APInt(width, a.countl_zero()))
      .Case("cttz", APInt(width, a.countr_zero()))
      .Case("ctpop", APInt(width, a.popcount()));
}

static double evaluateFloat(StringRef name, double a, double b) {
  using Unary = double (*)(double);
  static const llvm::StringMap<Unary> unary = {
      {"absf", std::fabs},   {"ceil", std::ceil},
      {"floor", std::floor}, {"round", std::round},
      {"trunc", std::trunc}, {"roundeven", std::nearbyint},
      {"sqrt", std::sqrt},   {"cbrt", std::cbrt},
      {"sin", std::sin},     {"cos", std::cos},
      {"tan", std::tan},     {"asin", std::asin},
      {"acos", std::acos},   {"atan", std::atan},
      {"sinh", std::sinh},   {"cosh", std::cosh},
      {"tanh", std::tanh},   {"asinh", std::asinh},
      {"acosh", std::acosh}, {"atanh", std::atanh},
      {"exp", std::exp},     {"exp2", std::exp2},
      {"expm1", std::expm1}, {"log", std::log},
      {"log2", std::log2},   {"log10", std::log10},
      {"log1p", std::log1p}, {"erf", std::erf},
      {"erfc", std::erfc}};
  using Binary = double (*)(double, double);
  static const llvm::StringMap<Binary> binary = {
      {"remf", std::fmod},        {"minnumf", std::fmin},
      {"maxnumf", std::fmax},     {"powf", std::pow},
      {"fpowi", std::pow},        {"atan2", std::atan2},
      {"copysign", std::copysign}};
  if (Unary function = unary.lookup(name))
    return function(a);
  if (Binary function = binary.lookup(name))
    return function(a, b);
  if (name == "minimumf" || name == "maximumf")
    return (name == "minimumf" ? minimum(APFloat(a), APFloat(b))
                               : maximum(APFloat(a), APFloat(b)))
        .convertToDouble();
  return llvm::StringSwitch<double>(name)
      .Case("addf", a + b)
      .Case("subf", a - b)
      .Case("mulf", a * b)
      .Case("divf", a / b)
      .Case("negf", -a)
      .Case("rsqrt", 1 / std::sqrt(a))
      .Cases({"extf", "truncf"}, a);
}

static Complex evaluateComplex(StringRef name, Complex a, Complex b) {
  return llvm::StringSwitch<Complex>(name)
      .Case("create", Complex(a.real(), b.real()))
      .Case("re", a.real())
      .Case("im", a.imag())
      .Case("add", a + b)
      .Case("sub", a - b)
      .Case("mul", a * b)
      .Case("div", a / b)
      .Case("neg", -a)
      .Case("conj", std::conj(a))
      .Case("abs", std::abs(a))
      .Case("angle", std::arg(a))
      .Case("exp", std::exp(a))
      .Case("log", std::log(a))
      .Case("sqrt", std::sqrt(a))
      .Case("rsqrt", 1.0 / std::sqrt(a))
      .Case("sin", std::sin(a))
      .Case("cos", std::cos(a))
      .Case("pow", std::pow(a, b))
      .Case("sign", a == 0.0 ? a : a / std::abs(a));
}

static Scalar evaluateComplexOp(Operation *op, ArrayRef<Scalar> operands,
                                Type to) {
  if (auto constant = dyn_cast<complex::ConstantOp>(op)) {
    auto getPart = [&](unsigned part) {
      return cast<FloatAttr>(constant.getValue()[part]).getValueAsDouble();
    };
    return Scalar::fromComplex({getPart(0), getPart(1)}, to);
  }
  Type from = op->getOperand(0).getType();
  Complex a = operands.front().toComplex(from),
          b = operands.back().toComplex(from);
  if (isa<complex::EqualOp, complex::NotEqualOp>(op))
    return fromBool((a == b) == isa<complex::EqualOp>(op));
  return Scalar::fromComplex(
      evaluateComplex(op->getName().stripDialect(), a, b), to);
}

static Scalar evaluateOnFloats(Operation *op, ArrayRef<Scalar> operands,
                               Type from, Type to) {
  APFloat a = toFloat(operands[0], from);
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return fromBool(arith::applyCmpPredicate(compare.getPredicate(), a,
                                             toFloat(operands[1], from)));
  if (isa<math::IsNaNOp>(op))
    return fromBool(a.isNaN());
  if (isa<math::IsInfOp, math::IsFiniteOp>(op))
    return fromBool(isa<math::IsInfOp>(op) ? a.isInfinity() : a.isFinite());
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    llvm::APSInt integer(getWidth(to), isa<arith::FPToUIOp>(op));
    bool isExact = false;
    bool fits = a.convertToInteger(integer, APFloat::rmTowardZero, &isExact) !=
                APFloat::opInvalidOp;
    return fits ? Scalar::fromInteger(integer) : Scalar();
  }
  if (isa<math::FmaOp>(op)) {
    a.fusedMultiplyAdd(toFloat(operands[1], from), toFloat(operands[2], from),
                       kNearest);
    return fromFloat(a);
  }
  Type last = getElementTypeOrSelf(op->getOperands().back());
  double b = isa<FloatType>(last)
                 ? operands.back().toDouble(last)
                 : operands.back().toInteger(last).signedRoundToDouble();
  return Scalar::fromDouble(
      evaluateFloat(op->getName().stripDialect(), a.convertToDouble(), b), to);
}

Scalar reference::evaluateScalar(Operation *op, ArrayRef<Scalar> operands) {
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (auto number = dyn_cast<FloatAttr>(constant.getValue()))
      return fromFloat(number.getValue());
    return Scalar::fromInteger(
        cast<IntegerAttr>(constant.getValue()).getValue());
  }
  if (isa<complex::ComplexDialect>(op->getDialect()))
    return evaluateComplexOp(op, operands, to);
  if (isa<arith::BitcastOp, UnrealizedConversionCastOp>(op))
    return operands[0];
  if (isa<arith::SelectOp>(op))
    return operands[operands[0].words[0] != 0 ? 1 : 2];
  Type from = getElementTypeOrSelf(op->getOperand(0));
  if (isa<FloatType>(from))
    return evaluateOnFloats(op, operands, from, to);

  APInt a = operands.front().toInteger(from),
        b = operands.back().toInteger(from);
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return fromBool(arith::applyCmpPredicate(compare.getPredicate(), a, b));
  if (isa<arith::ExtSIOp, arith::IndexCastOp>(op))
    return Scalar::fromInteger(a.sextOrTrunc(getWidth(to)));
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp, arith::TruncIOp>(op))
    return Scalar::fromInteger(a.zextOrTrunc(getWidth(to)));
  if (isa<FloatType>(to)) {
    APFloat number(getSemantics(to));
    number.convertFromAPInt(a, isa<arith::SIToFPOp>(op), kNearest);
    return fromFloat(number);
  }
  return Scalar::fromInteger(
      evaluateInteger(op->getName().stripDialect(), a, b));
}
