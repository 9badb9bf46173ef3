//===- TxOps.cpp - The meaning of the ops that move data ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Semantics.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::tx::reference;

static int64_t wrap(int64_t index, int64_t extent) {
  return index < 0 ? index + extent : index;
}

static bool broadcastsTo(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return from.size() <= to.size() &&
         llvm::equal(from, to.take_back(from.size()),
                     [](int64_t own, int64_t wanted) {
                       return own == 1 || own == wanted;
                     });
}

Results reference::evaluate(ConcatOp op, ArrayRef<Array> inputs) {
  int64_t axis = wrap(op.getAxis(), inputs[0].getRank());
  Position shape(inputs[0].getShape());
  int64_t total = 0;
  for (auto [number, input] : llvm::enumerate(inputs)) {
    shape[axis] = input.getShape()[axis];
    if (input.getShape() != ArrayRef(shape))
      return makeError("input ", number, " has shape ",
                       describe(input.getShape()), ", but input 0 has ",
                       describe(inputs[0].getShape()), " (C3)");
    total = std::min(total + shape[axis], kMaxBytes);
  }
  shape[axis] = total;
  llvm::Expected<Array> result = allocate(shape, inputs[0].getElementType());
  if (!result)
    return result.takeError();
  int64_t offset = 0;
  for (const Array &input : inputs) {
    forEachPosition(input.getShape(), [&](const Position &from) {
      Position to = from;
      to[axis] += offset;
      copyElement(input, from, *result, to);
    });
    offset += input.getShape()[axis];
  }
  return single(std::move(result));
}

Results reference::evaluate(SplitOp op, ArrayRef<Array> operands) {
  const Array &input = operands.consume_front();
  int64_t axis = wrap(op.getAxis(), input.getRank()), total = 0;
  Position sizes(op.getStaticSizes());
  for (int64_t &size : sizes) {
    if (ShapedType::isDynamic(size))
      size = toIndex(operands.consume_front());
    if (size < 0)
      return makeError("size ", size, " is negative (C3)");
    total += std::min(size, kMaxBytes - total);
  }
  if (total != input.getShape()[axis])
    return makeError("sizes add up to ", total, ", but the axis has extent ",
                     input.getShape()[axis], " (C4)");

  SmallVector<Array> parts;
  int64_t offset = 0;
  for (int64_t size : sizes) {
    Position shape(input.getShape());
    shape[axis] = size;
    if (llvm::Error error = allocate(shape, input.getElementType())
                                .moveInto(parts.emplace_back()))
      return error;
    forEachPosition(shape, [&](const Position &to) {
      Position from = to;
      from[axis] += offset;
      copyElement(input, from, parts.back(), to);
    });
    offset += size;
  }
  return parts;
}

//===----------------------------------------------------------------------===//
// set_value
//===----------------------------------------------------------------------===//

namespace {
/// What one entry of a subscript picks. A new axis has no `dim`.
struct Pick {
  std::optional<int64_t> dim;
  int64_t first = 0, step = 0, count = 1;
  bool isKept = true;
};
} // namespace

using Bound = std::optional<int64_t>;

static Pick pickSlice(int64_t dim, int64_t extent, Bound start, Bound end,
                      int64_t step) {
  int64_t before = step > 0 ? 0 : -1, after = extent + before;
  auto resolve = [&](Bound bound, int64_t otherwise) {
    return bound ? std::clamp(wrap(*bound, extent), before, after) : otherwise;
  };
  int64_t first = resolve(start, step > 0 ? before : after);
  int64_t distance = resolve(end, step > 0 ? after : before) - first;
  bool isEmpty = step > 0 ? distance <= 0 : distance >= 0;
  return {dim, first, step,
          isEmpty ? 0 : (distance + (step > 0 ? -1 : 1)) / step + 1};
}

static llvm::Expected<SmallVector<Pick>>
pickAll(ArrayRef<SubscriptEntry> entries, ArrayRef<int64_t> shape,
        ArrayRef<Array> bounds) {
  auto take = [&](SubscriptBound bound) -> Bound {
    if (bound.isAbsent())
      return std::nullopt;
    return bound.isDynamic() ? toIndex(bounds.consume_front()) : bound.value;
  };
  SmallVector<Pick> picks;
  int64_t dim = 0, rank = static_cast<int64_t>(shape.size());
  auto pickWholeUntil = [&](int64_t end) {
    for (; dim < end; ++dim)
      picks.push_back({dim, 0, 1, shape[dim]});
  };
  for (auto [position, entry] : llvm::enumerate(entries)) {
    Bound start = take(entry.bounds[0]), end = take(entry.bounds[1]);
    int64_t step = take(entry.bounds[2]).value_or(1);
    if (entry.kind == SubscriptEntry::Kind::NewAxis) {
      picks.emplace_back();
    } else if (entry.kind == SubscriptEntry::Kind::Ellipsis) {
      pickWholeUntil(
          rank -
          llvm::count_if(entries.drop_front(position),
                         std::mem_fn(&SubscriptEntry::consumesDimension)));
    } else if (entry.kind == SubscriptEntry::Kind::Index) {
      int64_t index = start.value_or(0);
      if (index < -shape[dim] || index >= shape[dim])
        return makeError("index ", index, " is out of range for dimension ",
                         dim, " of extent ", shape[dim], " (C3)");
      picks.push_back({dim, wrap(index, shape[dim]), 0, 1, /*isKept=*/false});
    } else if (step == 0) {
      return makeError("the step of dimension ", dim, " is 0 (C4)");
    } else {
      picks.push_back(pickSlice(dim, shape[dim], start, end, step));
    }
    dim += entry.consumesDimension();
  }
  pickWholeUntil(rank);
  return picks;
}

Results reference::evaluate(SetValueOp op, ArrayRef<Array> operands) {
  const Array &value = operands[0], &dest = operands[1];
  auto picks = pickAll(op.getSubscript().getEntries(), dest.getShape(),
                       operands.drop_front(2));
  if (!picks)
    return picks.takeError();
  Position selected;
  for (const Pick &pick : *picks)
    if (pick.isKept)
      selected.push_back(pick.count);
  ArrayRef<int64_t> valueShape = value.getShape();
  while (valueShape.size() > selected.size() && valueShape.front() == 1)
    valueShape.consume_front();
  if (!broadcastsTo(valueShape, selected))
    return makeError("a value of shape ", describe(value.getShape()),
                     " does not broadcast to the selected ", describe(selected),
                     " (C5)");

  llvm::Expected<Array> result = duplicate(dest);
  if (result)
    forEachPosition(selected, [&](const Position &position) {
      Position to(dest.getRank());
      const int64_t *next = position.begin();
      for (const Pick &pick : *picks) {
        int64_t trip = pick.isKept ? *next++ : 0;
        if (pick.dim)
          to[*pick.dim] = pick.first + trip * pick.step;
      }
      copyElement(value, position, *result, to);
    });
  return single(std::move(result));
}

//===----------------------------------------------------------------------===//
// put_along_axis
//===----------------------------------------------------------------------===//

static Scalar roundTo(double value, Type type) {
  // Every NaN that is computed is the same one, as `deterministic` demands.
  return Scalar::fromDouble(std::isnan(value) ? NAN : value, type);
}

static Scalar combine(Reduction reduction, Type type, Scalar old,
                      Scalar update) {
  if (reduction == Reduction::Assign)
    return update;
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

static Position atLeast1D(const Array &array) {
  return array.getRank() == 0 ? Position{1} : Position(array.getShape());
}

static llvm::Expected<Position> getUpdateShape(PutAlongAxisOp op, int64_t axis,
                                               ArrayRef<Array> operands) {
  Position updates = atLeast1D(operands[0]), indices = atLeast1D(operands[1]);
  ArrayRef<int64_t> values = operands[2].getShape();
  updates[axis] = indices[axis];
  bool fits =
      op.getBroadcast()
          ? broadcastsTo(indices, updates) && broadcastsTo(values, updates)
          : llvm::equal(indices, updates, std::less_equal<>()) &&
                (values.empty() ||
                 llvm::equal(indices, values, std::less_equal<>()));
  if (!fits)
    return makeError("indices of shape ", describe(indices),
                     " and values of shape ", describe(values),
                     " do not fit a destination of shape ",
                     describe(operands[0].getShape()),
                     op.getBroadcast() ? " (C3)" : " (C4)");
  return op.getBroadcast() ? updates : indices;
}

Results reference::evaluate(PutAlongAxisOp op, ArrayRef<Array> operands) {
  const Array &dest = operands[0], &indices = operands[1],
              &values = operands[2];
  if (indices.getNumElements() == 0)
    return single(dest);
  Position shape = atLeast1D(dest);
  int64_t axis = wrap(op.getAxis(), static_cast<int64_t>(shape.size()));
  int64_t extent = shape[axis];
  llvm::Expected<Position> updates = getUpdateShape(op, axis, operands);
  if (!updates)
    return updates.takeError();
  auto getIndex = [&](int64_t number) {
    Type type = indices.getElementType();
    return APSInt(Scalar::load(indices, number).toInteger(type),
                  type.isUnsignedInteger());
  };
  if (!llvm::is_contained(*updates, 0))
    for (int64_t number = 0; number < indices.getNumElements(); ++number)
      if (APSInt index = getIndex(number); index < -extent || index >= extent)
        return makeError("index ", index, " is out of range for axis ", axis,
                         " of extent ", extent, " (C5)");

  llvm::Expected<Array> result = duplicate(dest);
  if (!result)
    return result.takeError();
  Type type = dest.getElementType(), sumType = type;
  Reduction reduction = op.getReduce();
  if (reduction != Reduction::Assign && (type.isF16() || type.isBF16()))
    sumType = Float32Type::get(op.getContext());
  auto convert = [&](Scalar number, Type from, Type to) {
    if (reduction == Reduction::Assign || isa<IntegerType>(from))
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
  forEachPosition(*updates, [&](const Position &position) {
    Position to = position;
    to[axis] = wrap(
        getIndex(locate(indices.getShape(), position)).getExtValue(), extent);
    int64_t number = locate(shape, to);
    Slot &slot = hits[number];
    if (slot.count == 0 && op.getIncludeSelf())
      slot = {convert(Scalar::load(dest, number), type, sumType), 1};
    Scalar update =
        convert(Scalar::load(values, locate(values.getShape(), position)), type,
                sumType);
    slot.sum = slot.count++ == 0
                   ? update
                   : combine(reduction, sumType, slot.sum, update);
  });
  for (auto [number, slot] : hits) {
    if (reduction == Reduction::Mean)
      slot.sum = divide(sumType, slot.sum, slot.count);
    convert(slot.sum, sumType, type).store(*result, number);
  }
  return single(std::move(result));
}

Results reference::evaluate(RequireOp op, ArrayRef<Array> operands) {
  if (toIndex(operands.consume_front()) != 0)
    return SmallVector<Array>();
  std::string text;
  for (StringRef rest = op.getMessage(); !rest.empty();) {
    auto [inside, after] = rest.drop_front().split('}');
    size_t slot = 0;
    if (rest.front() == '{' && inside.size() + 1 < rest.size() &&
        !inside.getAsInteger(10, slot) && slot < operands.size()) {
      text += std::to_string(toIndex(operands[slot]));
      rest = after;
      continue;
    }
    text += rest.front();
    rest = rest.drop_front(rest.starts_with("{{") ? 2 : 1);
  }
  return makeError(text);
}
