//===- Subscripts.cpp - Naive get_value and set_value ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Indexing.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::tx::reference;

using Kind = SubscriptEntry::Kind;
using Bound = std::optional<int64_t>;

namespace {

/// What a slice picks. A new axis has no `dim`.
struct Span {
  std::optional<int64_t> dim;
  int64_t first = 0, step = 0, count = 1;
};

/// What an index, an index tensor or a mask picks, from `dim` on.
struct Pick {
  int64_t dim;
  Position shape;
  std::function<std::optional<Position>(ArrayRef<int64_t>)> getCoordinates;
};

} // namespace

static Span pickSlice(int64_t dim, int64_t extent, Bound start, Bound end,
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

namespace {

class Subscript {
public:
  template <typename OpT>
  Subscript(OpT op, ArrayRef<int64_t> extents, ArrayRef<Array> bounds)
      : entries(op.getSubscript().getEntries()), outOfRange(op.getOutOfRange()),
        writes(std::is_same_v<OpT, SetValueOp>), extents(extents),
        bounds(bounds) {}

  /// The result refers to this object.
  llvm::Expected<Selected> select() {
    SmallVector<size_t> picking;
    for (auto [position, entry] : llvm::enumerate(entries)) {
      if (entry.kind == Kind::Index || entry.kind == Kind::Tensor) {
        numBefore = picking.empty() ? spans.size() : numBefore;
        picking.push_back(position);
      }
      if (llvm::Error error = add(entry))
        return error;
    }
    addWhole(extents.size() - dim);
    if (!picking.empty() && picking.back() - picking.front() >= picking.size())
      numBefore = 0;
    if (llvm::Error error = broadcastPicks())
      return error;
    if (llvm::Error error = checkIndices())
      return error;

    Position shape = llvm::map_to_vector(spans, std::mem_fn(&Span::count));
    shape.insert(shape.begin() + numBefore, picked.begin(), picked.end());
    return Selected{
        shape, [this](const Position &position) { return find(position); }};
  }

private:
  static bool isMask(const Array &array) {
    return array.getElementType().isInteger(1);
  }

  int64_t countUnnamed() const {
    int64_t count =
        extents.size() -
        llvm::count_if(entries,
                       std::mem_fn(&SubscriptEntry::consumesDimension));
    for (const Array &bound : bounds)
      if (isa<TensorType>(bound.getType()))
        count -= isMask(bound) ? bound.getRank() : 1;
    return count;
  }

  Bound take(SubscriptBound bound) {
    if (bound.isAbsent())
      return std::nullopt;
    return bound.isDynamic() ? toIndex(bounds[next++]) : bound.value;
  }

  llvm::Error add(const SubscriptEntry &entry) {
    // A number that is read from a tensor counts as an index tensor.
    if (entry.kind == Kind::Tensor ||
        (entry.kind == Kind::Index && entry.bounds[0].isDynamic() &&
         bounds[next].isRead)) {
      const Array &tensor = bounds[next++];
      return isMask(tensor) ? addMask(tensor) : addIndices(tensor);
    }
    Bound start = take(entry.bounds[0]), end = take(entry.bounds[1]);
    int64_t step = take(entry.bounds[2]).value_or(1);
    if (entry.kind == Kind::NewAxis) {
      spans.emplace_back();
    } else if (entry.kind == Kind::Ellipsis) {
      addWhole(countUnnamed());
    } else if (entry.kind == Kind::Index) {
      if (*start < -extents[dim] || *start >= extents[dim])
        return failOn(APSInt::get(*start), dim);
      picks.push_back(
          {dim, {}, [at = wrap(*start, extents[dim])](ArrayRef<int64_t>) {
             return Position{at};
           }});
    } else if (step == 0) {
      return makeError("the step of dimension ", dim, " is 0 (C4)");
    } else {
      spans.push_back(pickSlice(dim, extents[dim], start, end, step));
    }
    dim += entry.consumesDimension();
    return llvm::Error::success();
  }

  void addWhole(int64_t count) {
    for (; count > 0; --count, ++dim)
      spans.push_back({dim, 0, 1, extents[dim]});
  }

  llvm::Error addMask(const Array &mask) {
    ArrayRef<int64_t> named = extents.slice(dim, mask.getRank());
    if (mask.getShape() != named)
      return makeError("a mask has shape ", describe(mask.getShape()),
                       ", but its dimensions have ", describe(named),
                       writes ? " (C6)" : " (C5)");
    SmallVector<Position, 0> places = listPlaces(mask);
    Position shape = {static_cast<int64_t>(places.size())};
    picks.push_back({dim, shape, [=](ArrayRef<int64_t> position) {
                       return places[locate(shape, position)];
                     }});
    dim += mask.getRank();
    return llvm::Error::success();
  }

  llvm::Error addIndices(const Array &indices) {
    auto getCoordinates =
        [this, indices, extent = extents[dim]](
            ArrayRef<int64_t> position) -> std::optional<Position> {
      if (std::optional<int64_t> index =
              confine(indices, position, extent, outOfRange))
        return Position{*index};
      return std::nullopt;
    };
    picks.push_back({dim, Position(indices.getShape()), getCoordinates});
    indexTensors.emplace_back(dim++, indices);
    return llvm::Error::success();
  }

  llvm::Error broadcastPicks() {
    for (const Pick &pick : picks) {
      Position joined = picked.size() < pick.shape.size() ? pick.shape : picked;
      for (const Position &shape : {picked, pick.shape})
        for (auto [extent, own] :
             llvm::zip(llvm::reverse(joined), llvm::reverse(shape)))
          extent = own == 1 ? extent : own;
      if (!broadcastsTo(picked, joined))
        return makeError("an index tensor's shape ", describe(pick.shape),
                         " does not broadcast with ", describe(picked),
                         writes ? " (C7)" : " (C6)");
      picked = joined;
    }
    return llvm::Error::success();
  }

  llvm::Error checkIndices() const {
    for (const auto &[named, indices] : indexTensors) {
      bool isChecked =
          outOfRange == OutOfRange::Error
              ? indices.getRank() == 0 || !llvm::is_contained(picked, 0)
              : outOfRange == OutOfRange::Clamp && extents[named] == 0;
      if (isChecked)
        if (std::optional<APSInt> index = findBadIndex(indices, extents[named]))
          return failOn(*index, named);
    }
    return llvm::Error::success();
  }

  llvm::Error failOn(const APSInt &index, int64_t named) const {
    return makeError("index ", index, " is out of range for dimension ", named,
                     " of extent ", extents[named], " (C3)");
  }

  std::optional<int64_t> find(ArrayRef<int64_t> position) const {
    Position at(extents.size());
    for (auto [number, span] : llvm::enumerate(spans))
      if (span.dim)
        at[*span.dim] =
            span.first +
            span.step *
                position[number < numBefore ? number : number + picked.size()];
    for (const Pick &pick : picks) {
      std::optional<Position> coordinates =
          pick.getCoordinates(position.slice(numBefore, picked.size()));
      if (!coordinates)
        return std::nullopt;
      llvm::copy(*coordinates, at.begin() + pick.dim);
    }
    return locate(extents, at);
  }

  ArrayRef<SubscriptEntry> entries;

  OutOfRange outOfRange;
  bool writes;
  ArrayRef<int64_t> extents;
  ArrayRef<Array> bounds;

  /// The next bound to take, and the next dimension to name.
  size_t next = 0;
  int64_t dim = 0;
  SmallVector<Span> spans;
  SmallVector<Pick, 0> picks;
  SmallVector<std::pair<int64_t, Array>> indexTensors;
  /// The shape that the picks broadcast to, and the spans that stand before it.
  Position picked;
  size_t numBefore = 0;
};

} // namespace

Results reference::evaluate(GetValueOp op, ArrayRef<Array> operands) {
  Subscript subscript(op, operands[0].getShape(), operands.drop_front());
  llvm::Expected<Selected> selected = subscript.select();
  if (!selected)
    return selected.takeError();
  return single(read(operands[0], *selected));
}

Results reference::evaluate(SetValueOp op, ArrayRef<Array> operands) {
  const Array &value = operands[0], &dest = operands[1];
  Subscript subscript(op, dest.getShape(), operands.drop_front(2));
  llvm::Expected<Selected> selected = subscript.select();
  if (!selected)
    return selected.takeError();
  ArrayRef<int64_t> valueShape = value.getShape();
  while (valueShape.size() > selected->shape.size() && valueShape.front() == 1)
    valueShape.consume_front();
  if (!broadcastsTo(valueShape, selected->shape))
    return makeError("a value of shape ", describe(value.getShape()),
                     " does not broadcast to the selected ",
                     describe(selected->shape), " (C5)");
  return single(update(dest, *selected, value, UpdateRule::of(op)));
}
