//===- Literal.cpp - Values as text ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Execution/Literal.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "tensorx/Dialect/Tx/Utils/Integers.h"

#include <charconv>

using namespace mlir;
using namespace mlir::tx;

static std::optional<APInt> parseNumber(StringRef text, Type type) {
  if (auto real = dyn_cast<FloatType>(type)) {
    APFloat number(real.getFloatSemantics());
    auto status = expectedToOptional(
        number.convertFromString(text, APFloat::rmNearestTiesToEven));
    if (!status || (*status & APFloat::opOverflow))
      return std::nullopt;
    return number.bitcastToAPInt();
  }
  unsigned width = getWidth(type);
  if (width == 1 &&
      (text.equals_insensitive("true") || text.equals_insensitive("false")))
    return APInt(1, text.equals_insensitive("true"));
  text.consume_front("+");
  if (uint64_t number = 0; width == 1 || type.isUnsignedInteger()) {
    if (text.getAsInteger(10, number) || !llvm::isUIntN(width, number))
      return std::nullopt;
    return APInt(width, number);
  }
  int64_t number = 0;
  if (text.getAsInteger(10, number) || !llvm::isIntN(width, number))
    return std::nullopt;
  return APInt(width, number, /*isSigned=*/true);
}

/// Parses `3`, `3 : i32` or, for a complex type, `(1.0, 2.0)`.
static llvm::Expected<Array> parseScalar(StringRef text, Type type) {
  Type element = getElementTypeOrSelf(type), part = element;
  auto [number, written] = text.split(':');
  SmallVector<StringRef, 2> parts = {number.trim()};
  if (auto complex = dyn_cast<ComplexType>(element)) {
    part = complex.getElementType();
    auto [real, imaginary] = number.trim(" ()").split(',');
    parts = {real.trim(), imaginary.empty() ? "0" : imaginary.trim()};
  }
  llvm::Expected<Array> array = Array::allocate(type);
  if (!array)
    return array;
  int64_t bytes = array->getElementBytes() / static_cast<int64_t>(parts.size());
  for (auto [position, digits] : llvm::enumerate(parts)) {
    std::optional<APInt> bits = parseNumber(digits, part);
    if (!bits || (!written.empty() && written.trim() != debugString(element)))
      return makeError("is not a value of ", element);
    std::memcpy(array->getData() + position * bytes, bits->getRawData(), bytes);
  }
  return array;
}

llvm::Expected<Array> tx::parseLiteral(StringRef text, Type expected) {
  text = text.trim();
  auto tensor = dyn_cast<RankedTensorType>(expected);
  if (!text.starts_with("dense")) {
    if (tensor && tensor.getRank() > 0)
      return makeError("is a scalar, but expected ", expected,
                       ": give a .npy file or 'dense<...> : tensor<...>'");
    return parseScalar(text, expected);
  }

  std::string problem = "expected dense elements";
  ScopedDiagnosticHandler handler(
      expected.getContext(),
      [&](Diagnostic &diagnostic) { problem = diagnostic.str(); });
  // A static type may be left out.
  bool isUntyped = !text.contains(':') && tensor && tensor.hasStaticShape();
  auto elements = dyn_cast_or_null<DenseIntOrFPElementsAttr>(parseAttribute(
      text, expected.getContext(), isUntyped ? expected : Type()));
  if (!elements)
    return makeError("is not a literal: ", problem);
  if (!isa<RankedTensorType>(elements.getType()) ||
      !isInstanceOf(elements.getType(), expected))
    return makeError("is ", elements.getType(), ", but expected ", expected);
  return Array::fromAttribute(elements);
}

static void printFloat(raw_ostream &stream, const APFloat &number) {
  double value = number.convertToDouble();
  if (!number.isFinite()) {
    stream << (number.isNaN() ? "nan" : value < 0 ? "-inf" : "inf");
    return;
  }
  char digits[32];
  char *end =
      number.getSizeInBits(number.getSemantics()) == 64
          ? std::to_chars(digits, std::end(digits), value).ptr
          : std::to_chars(digits, std::end(digits), static_cast<float>(value))
                .ptr;
  // MLIR reads a number without a point as an integer.
  auto [mantissa, exponent] = StringRef(digits, end - digits).split('e');
  stream << mantissa << (mantissa.contains('.') ? "" : ".0")
         << (exponent.empty() ? "" : "e") << exponent;
}

static void printElement(raw_ostream &stream, const char *bytes, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    printElement(stream << '(', bytes, part);
    printElement(stream << ", ", bytes + getWidth(part) / 8, part);
    stream << ')';
    return;
  }
  if (type.isInteger(1)) {
    stream << (*bytes ? "true" : "false");
    return;
  }
  uint64_t word = 0;
  std::memcpy(&word, bytes, getWidth(type) / 8);
  APInt bits(getWidth(type), word);
  if (auto real = dyn_cast<FloatType>(type))
    printFloat(stream, APFloat(real.getFloatSemantics(), bits));
  else
    bits.print(stream, !type.isUnsignedInteger());
}

static void printElements(raw_ostream &stream, const Array &array,
                          ArrayRef<int64_t> shape, int64_t &next) {
  if (shape.empty())
    return printElement(stream, array.getElement(next++),
                        array.getElementType());
  stream << '[';
  llvm::interleaveComma(llvm::seq(shape.front()), stream, [&](int64_t) {
    printElements(stream, array, shape.drop_front(), next);
  });
  stream << ']';
}

void tx::printLiteral(raw_ostream &stream, const Array &array) {
  bool isTensor = isa<TensorType>(array.getType());
  stream << (isTensor ? "dense<" : "");
  if (int64_t next = 0; array.getNumElements() > 0)
    printElements(stream, array, array.getShape(), next);
  stream << (isTensor ? "> : " : " : ") << array.getType();
}
