//===- Indexing.cpp - Naive reads and writes of selected elements ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Indexing.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::tx::reference;

bool reference::broadcastsTo(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return from.size() <= to.size() &&
         llvm::equal(from, to.take_back(from.size()),
                     [](int64_t own, int64_t wanted) {
                       return own == 1 || own == wanted;
                     });
}

static APSInt loadIndex(const Array &indices, int64_t number) {
  Type type = indices.getElementType();
  return APSInt(Scalar::load(indices, number).toInteger(type),
                type.isUnsignedInteger());
}

std::optional<APSInt> reference::findBadIndex(const Array &indices,
                                              int64_t extent) {
  for (int64_t number = 0; number < indices.getNumElements(); ++number)
    if (APSInt index = loadIndex(indices, number);
        extent <= 0 || index < -extent || index >= extent)
      return index;
  return std::nullopt;
}

std::optional<int64_t> reference::confine(const Array &indices,
                                          ArrayRef<int64_t> position,
                                          int64_t extent,
                                          OutOfRange outOfRange) {
  APSInt index = loadIndex(indices, locate(indices.getShape(), position));
  if (outOfRange == OutOfRange::Error || (index >= 0 && index < extent))
    return wrap(index.getExtValue(), extent);
  if (outOfRange == OutOfRange::Skip)
    return std::nullopt;
  return index < 0 ? 0 : extent - 1;
}

SmallVector<Position, 0> reference::listPlaces(const Array &mask) {
  SmallVector<Position, 0> places;
  forEachPosition(mask.getShape(), [&](const Position &position) {
    if (Scalar::load(mask, locate(mask.getShape(), position)).words[0] != 0)
      places.push_back(position);
  });
  return places;
}

llvm::Expected<Array> reference::read(const Array &source,
                                      const Selected &selected) {
  llvm::Expected<Array> result =
      allocate(selected.shape, source.getElementType());
  if (result)
    forEachPosition(selected.shape, [&](const Position &position) {
      std::optional<int64_t> from = selected.find(position);
      (from ? Scalar::load(source, *from) : Scalar())
          .store(*result, locate(selected.shape, position));
    });
  return result;
}

static Scalar roundTo(double value, Type type) {
  // Every NaN that is computed is the same one, as `deterministic` demands.
  return Scalar::fromDouble(std::isnan(value) ? NAN : value, type);
}

static Scalar combine(Reduction reduction, Type type, Scalar old,
                      Scalar update) {

  if (auto pair = dyn_cast<ComplexType>(type)) {
    auto add = [part = pair.getElementType()](double a, double b) {
      return roundTo(a + b, part).toDouble(part);
    };
    std::complex<double> a = old.toComplex(type), b = update.toComplex(type);
    return Scalar::fromComplex(
        {add(a.real(), b.real()), add(a.imag(), b.imag())}, type);
  }
  bool isMin = reduction == Reduction::Min;
  bool isExtreme = isMin || reduction == Reduction::Max;
  if (isa<FloatType>(type)) {
    APFloat a(old.toDouble(type)), b(update.toDouble(type));
    APFloat result = isExtreme ? (isMin ? minimum(a, b) : maximum(a, b))
                               : (reduction == Reduction::Mul ? a * b : a + b);
    return roundTo(result.convertToDouble(), type);
  }
  APInt a = old.toInteger(type), b = update.toInteger(type);
  if (isExtreme)
    return (type.isUnsignedInteger() ? a.ult(b) : a.slt(b)) == isMin ? old
                                                                     : update;
  return Scalar::fromInteger(reduction == Reduction::Mul ? a * b : a + b);
}

static Scalar divide(Type type, Scalar sum, int64_t count) {
  if (isa<FloatType>(type))
    return roundTo(sum.toDouble(type) / static_cast<double>(count), type);
  APInt narrow = sum.toInteger(type);
  APInt wide = type.isUnsignedInteger() ? narrow.zext(65) : narrow.sext(65);
  return Scalar::fromInteger(llvm::APIntOps::RoundingSDiv(
                                 wide, APInt(65, count), APInt::Rounding::DOWN)
                                 .trunc(narrow.getBitWidth()));
}

llvm::Expected<Array> reference::update(const Array &dest,
                                        const Selected &selected,
                                        const Array &values,
                                        const UpdateRule &rule) {
  llvm::Expected<Array> result = duplicate(dest);
  if (!result)
    return result;
  Type type = dest.getElementType(), sumType = type;
  if (type.isF16() || type.isBF16())
    sumType = Float32Type::get(type.getContext());
  auto convert = [&](Scalar number, Type from, Type to) {
    if (isa<IntegerType>(from))
      return number;
    if (isa<FloatType>(from))
      return roundTo(number.toDouble(from), to);
    return combine(Reduction::Add, to, number,
                   Scalar::fromComplex({-0.0, -0.0}, to));
  };

  struct Slot {
    Scalar sum;
    int64_t count = 0;
  };
  DenseMap<int64_t, Slot> hits;
  forEachPosition(selected.shape, [&](const Position &position) {
    std::optional<int64_t> number = selected.find(position);
    if (!number)
      return;
    Scalar value = Scalar::load(values, locate(values.getShape(), position));
    if (rule.reduce == Reduction::Assign)
      return value.store(*result, *number);
    Slot &slot = hits[*number];
    if (slot.count == 0 && rule.includeSelf)
      slot = {convert(Scalar::load(dest, *number), type, sumType), 1};
    value = convert(value, type, sumType);
    slot.sum = slot.count++ == 0
                   ? value
                   : combine(rule.reduce, sumType, slot.sum, value);
  });
  for (auto [number, slot] : hits) {
    if (rule.reduce == Reduction::Mean)
      slot.sum = divide(sumType, slot.sum, slot.count);
    convert(slot.sum, sumType, type).store(*result, number);
  }
  return result;
}
