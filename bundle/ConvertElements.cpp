//===- ConvertElements.cpp - Conversions as NumPy makes them --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ConvertElements.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::arith;

/// `arith` takes only signless integers.
static Value castSign(ImplicitLocOpBuilder &b, Value scalar, Type type) {
  if (scalar.getType() == type)
    return scalar;
  return UnrealizedConversionCastOp::create(b, type, scalar).getResult(0);
}

static Type dropSign(ImplicitLocOpBuilder &b, Type type) {
  return type.isInteger() ? b.getIntegerType(type.getIntOrFloatBitWidth())
                          : type;
}

static Value emitZero(ImplicitLocOpBuilder &b, Type type) {
  return ConstantOp::create(b, b.getZeroAttr(type));
}

/// Serves both signs. What fits neither gives the least `i64`.
static Value truncateToWord(ImplicitLocOpBuilder &b, Value number) {
  Type type = number.getType(), word = b.getI64Type();
  auto isAtLeast = [&](double bound) {
    return CmpFOp::create(b, CmpFPredicate::OGE, number,
                          ConstantOp::create(b, b.getFloatAttr(type, bound)));
  };
  Value least = ConstantIntOp::create(b, word, INT64_MIN);
  Value whole = SelectOp::create(b, isAtLeast(-0x1p63),
                                 FPToSIOp::create(b, word, number), least);
  whole = SelectOp::create(b, isAtLeast(0x1p63),
                           FPToUIOp::create(b, word, number), whole);
  return SelectOp::create(b, isAtLeast(0x1p64), least, whole);
}

static Value convertScalar(ImplicitLocOpBuilder &b, Value scalar, Type type) {
  Type from = scalar.getType();
  if (from == type)
    return scalar;
  if (auto complexType = dyn_cast<ComplexType>(type)) {
    Type part = complexType.getElementType();
    if (!isa<ComplexType>(from))
      return complex::CreateOp::create(b, type, convertScalar(b, scalar, part),
                                       emitZero(b, part));
    Value re = convertScalar(b, complex::ReOp::create(b, scalar), part);
    Value im = convertScalar(b, complex::ImOp::create(b, scalar), part);
    return complex::CreateOp::create(b, type, re, im);
  }

  scalar = castSign(b, scalar, dropSign(b, from));
  bool isFloat = isa<FloatType>(from);
  // This is exact, and no op converts between two floats of one width.
  if (isFloat && from.getIntOrFloatBitWidth() < 32)
    scalar = ExtFOp::create(b, b.getF32Type(), scalar);
  if (type.isInteger(1)) {
    Value zero = emitZero(b, scalar.getType());
    if (isFloat)
      return CmpFOp::create(b, CmpFPredicate::UNE, scalar, zero);
    return CmpIOp::create(b, CmpIPredicate::ne, scalar, zero);
  }
  if (isFloat && type.isInteger())
    scalar = truncateToWord(b, scalar);
  bool isUnsigned = from.isUnsignedInteger() || from.isInteger(1);
  scalar = convertScalarToDtype(b, b.getLoc(), scalar, dropSign(b, type),
                                isUnsigned);
  return castSign(b, scalar, type);
}

Value tensorx::bundle::convertElements(ImplicitLocOpBuilder &b, Value tensor,
                                       Type type) {
  if (getElementTypeOrSelf(tensor) == type)
    return tensor;
  Value init = tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), tensor), type);
  int64_t rank = cast<ShapedType>(tensor.getType()).getRank();
  auto generic = linalg::GenericOp::create(
      b, init.getType(), tensor, init,
      SmallVector<AffineMap>(2, b.getMultiDimIdentityMap(rank)),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &builder, Location loc, ValueRange elements) {
        ImplicitLocOpBuilder body(loc, builder);
        linalg::YieldOp::create(body, convertScalar(body, elements[0], type));
      });
  return generic.getResult(0);
}
