//===- SubscriptRules.cpp - Rules of get_value and set_value --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/TypeUtilities.h"
#include "tensorx/Dialect/Tx/IR/ShapeRules.h"

using namespace mlir;
using namespace mlir::tx;

namespace {
/// The numbers of a slice as written, before clamping.
struct Slice {
  std::optional<Index> start, end;
  Index step;
};
} // namespace

/// Whether `slice` picks nothing, whatever the extent.
static bool isAlwaysEmpty(const Slice &slice) {
  if (slice.start && slice.end && slice.start->isSameAs(*slice.end))
    return true;
  std::optional<int64_t> step = slice.step.getConstant();
  if (!step || !slice.end)
    return false;
  bool forward = *step > 0;
  std::optional<int64_t> end = slice.end->getConstant();
  if (end == (forward ? 0 : -1))
    return true;
  std::optional<int64_t> start =
      slice.start ? slice.start->getConstant() : std::nullopt;
  return start && end && (*start < 0) == (*end < 0) &&
         (forward ? *start >= *end : *start <= *end);
}

/// Python's `slice.indices`: the first coordinate, and how many there are.
static std::pair<Index, Index> clampSlice(const Slice &slice,
                                          const Index &extent) {
  if (extent.is(0) || isAlwaysEmpty(slice))
    return {0, 0};
  Condition backward = slice.step < 0;
  Index lower = select(backward, -1, 0);
  Index upper = extent + lower;
  auto clamp = [&](const Index &bound) {
    if (bound.is(0) && backward.isFalse())
      return bound;
    return select(bound < 0, max(bound + extent, lower), min(bound, upper));
  };
  Index start =
      slice.start ? clamp(*slice.start) : select(backward, upper, lower);
  Index end = slice.end ? clamp(*slice.end) : select(backward, lower, upper);
  Index distance = extent;
  if (slice.start || slice.end)
    distance = max(select(backward, start - end, end - start), 0);
  // Unsigned division reads the negation of the least step correctly.
  Index stride = select(backward, 0 - slice.step, max(slice.step, 1));
  return {start, ceilDiv(distance, stride)};
}

static int64_t getRank(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getRank();
}

static bool isMask(Value tensor) {
  return getElementTypeOrSelf(tensor).isInteger(1);
}

namespace {

using Kind = SubscriptEntry::Kind;

/// Resolves one subscript. `value` is null for a read.
class SubscriptResolver {
public:
  template <typename Adaptor>
  SubscriptResolver(Adaptor op, Value tensor, Value value,
                    ShapeContext &context)
      : subscript(op.getSubscript()), bounds(op.getBounds()),
        outOfRange(op.getOutOfRange()), tensor(tensor), value(value),
        context(context) {}

  FailureOr<Selection> resolve() {
    if (failed(verify()))
      return failure();
    extents = context.getShape(tensor);
    for (const SubscriptEntry &entry : subscript.getEntries())
      addEntry(entry);
    while (selection.ranges.size() < extents.size())
      addSlice(whole);

    for (const Picker &picker : pickers)
      selection.numLookupDims = std::max<unsigned>(
          selection.numLookupDims,
          isMask(picker.tensor) ? 1 : getRank(picker.tensor));
    if (pickers.empty() || !areNeighbors)
      selection.firstLookupDim = 0;
    int64_t rank = selection.shape.size() + selection.numLookupDims;
    if (rank > kMaxRank)
      return context.reject("selects rank {0}, above the limit of {1}",
                            {rank, kMaxRank});
    if (value)
      selection.value = alignTo(value, rank);
    if (const Picker *mask = findFilter())
      addFilter(*mask);
    else if (!pickers.empty())
      addLookups();
    return selection;
  }

private:
  /// A *picker* is an index tensor or a mask. `dim` is the first dimension that
  /// it names.
  struct Picker {
    Value tensor;
    unsigned dim;
  };

  LogicalResult verify() {
    if (subscript.getNumDynamicBounds() != bounds.size())
      return context.reject(
          "has a subscript whose '?' do not match its bounds");
    ValueRange left = bounds;
    int64_t numEllipses = 0;
    for (const SubscriptEntry &entry : subscript.getEntries()) {
      ValueRange own = left.take_front(llvm::count_if(
          entry.bounds, std::mem_fn(&SubscriptBound::isDynamic)));
      left = left.drop_front(own.size());
      for (Type type : own.getTypes())
        if (isa<RankedTensorType>(type) != (entry.kind == Kind::Tensor))
          return context.reject(
              "takes a tensor in 'at', and an index value elsewhere");
      numEllipses += entry.kind == Kind::Ellipsis;
      if (entry.kind == Kind::Tensor)
        numNamed += isMask(own[0]) ? getRank(own[0]) : 1;
      numNamed += entry.consumesDimension();
    }
    if (numEllipses > 1)
      return context.reject("has more than one '...' in its subscript (C2)");
    if (numNamed > getRank(tensor))
      return context.reject("names {0} dimensions of a " +
                                Twine(value ? "destination" : "source") +
                                " of rank {1} (C2)",
                            {numNamed, getRank(tensor)});
    return success();
  }

  Slice takeNumbers(const SubscriptEntry &entry) {
    auto take = [&](SubscriptBound bound) -> std::optional<Index> {
      if (bound.isAbsent())
        return std::nullopt;
      return bound.isDynamic() ? context.getIndex(takeBound()) : bound.value;
    };
    bool hasOneBound = entry.bounds[0].isDynamic() &&
                       entry.bounds[1].isDynamic() && bounds[0] == bounds[1];
    Slice slice = {take(entry.bounds[0]), take(entry.bounds[1]),
                   take(entry.bounds[2]).value_or(1)};
    if (hasOneBound)
      slice.start = slice.end = 0;
    return slice;
  }

  Value takeBound() {
    return std::exchange(bounds, bounds.drop_front()).front();
  }

  void addEntry(const SubscriptEntry &entry) {
    bool picks = entry.kind == Kind::Index || entry.kind == Kind::Tensor;
    if (picks && !hasPicked)
      selection.firstLookupDim = selection.shape.size();
    areNeighbors &= !picks || !hasPicked || hasJustPicked;
    hasPicked |= picks;
    hasJustPicked = picks;

    int64_t dim = selection.ranges.size();
    switch (entry.kind) {
    case Kind::Index:
      return addIndex(*takeNumbers(entry).start);
    case Kind::Slice: {
      Slice slice = takeNumbers(entry);
      context.require(slice.step != 0, "the step of dimension {0} is 0 (C4)",
                      {dim});
      return addSlice(slice);
    }
    case Kind::Ellipsis:
      for (size_t left = extents.size() - numNamed; left > 0; --left)
        addSlice(whole);
      return;
    case Kind::NewAxis:
      return selection.shape.push_back(1);
    case Kind::Tensor:
      return addPicker(takeBound());
    }
  }

  void addIndex(const Index &index) {
    int64_t dim = selection.ranges.size();
    Index extent = extents[dim];
    Index wrapped = select(index < 0, index + extent, index);
    context.require(
        extent.is(0) ? false : (wrapped >= 0) & (wrapped < extent),
        "index {0} is out of range for dimension {1} of extent {2} (C3)",
        {index, dim, extent});
    selection.ranges.push_back({wrapped, 0, std::nullopt});
  }

  void addSlice(const Slice &slice) {
    auto [start, count] = clampSlice(slice, extents[selection.ranges.size()]);
    selection.ranges.push_back({start, slice.step, selection.shape.size()});
    selection.shape.push_back(count);
  }

  void addPicker(Value picker) {
    pickers.push_back({picker, static_cast<unsigned>(selection.ranges.size())});
    if (!isMask(picker))
      return selection.ranges.push_back({0, 0, std::nullopt});
    for (const Index &own : context.getShape(picker)) {
      int64_t dim = selection.ranges.size();
      context.require(own == extents[dim],
                      "a mask has extent {0} for dimension {1} of extent {2} " +
                          Twine(value ? "(C6)" : "(C5)"),
                      {own, dim, extents[dim]});
      selection.ranges.push_back({0, 0, std::nullopt});
    }
  }

  /// Inserts the dimensions of the pickers among those of the slices.
  void insertDims(const Shape &sizes) {
    for (Selection::Range &range : selection.ranges)
      if (range.selectedDim >= selection.firstLookupDim)
        *range.selectedDim += sizes.size();
    selection.shape.insert(selection.shape.begin() + selection.firstLookupDim,
                           sizes.begin(), sizes.end());
  }

  /// The only picker with a shape, if it is a mask whose places all get the
  /// same value.
  const Picker *findFilter() const {
    auto hasShape = [](const Picker &picker) {
      return isMask(picker.tensor) || getRank(picker.tensor) > 0;
    };
    const Picker *mask = llvm::find_if(pickers, hasShape);
    if (!value || llvm::count_if(pickers, hasShape) != 1 ||
        !isMask(mask->tensor))
      return nullptr;
    bool isUniform = llvm::all_of(
        llvm::zip_equal(selection.value.dims,
                        cast<ShapedType>(value.getType()).getShape()),
        [&](auto pair) {
          auto [dim, extent] = pair;
          return dim != selection.firstLookupDim || extent == 1;
        });
    return isUniform ? mask : nullptr;
  }

  void addFilter(const Picker &filter) {
    auto [mask, firstNamed] = filter;
    unsigned first = selection.firstLookupDim, rank = getRank(mask);
    insertDims(Shape(ArrayRef(extents).slice(firstNamed, rank)));
    for (unsigned dim = 0; dim < rank; ++dim)
      selection.ranges[firstNamed + dim] = {0, 1, first + dim};
    for (std::optional<unsigned> &dim : selection.value.dims) {
      if (dim == first)
        dim.reset();
      else if (dim > first)
        dim = *dim + rank - 1;
    }
    selection.filter = alignTo(mask, first + rank);
    selection.filter.broadcasts = false;
    selection.numLookupDims = 0;
    for (const Picker &picker : pickers)
      if (&picker != &filter)
        addIndices(picker, {}, false, isEmpty(selection.shape));
  }

  /// The shape that a picker brings to the broadcast.
  Shape getPickedShape(Value picker) {
    Shape shape = context.getShape(picker);
    if (!isMask(picker))
      return shape;
    return {isEmpty(shape).isTrue() ? 0 : context.countTrue(picker)};
  }

  Shape broadcast(ArrayRef<Shape> shapes) {
    Shape sizes(selection.numLookupDims, Index(1));
    for (const Shape &shape : shapes) {
      for (auto [size, own] :
           llvm::zip(llvm::reverse(sizes), llvm::reverse(shape))) {
        if (!size.is(1))
          context.require(
              (size == own) | (size == 1) | (own == 1),
              "an index tensor's extent {0} does not broadcast with {1} " +
                  Twine(value ? "(C7)" : "(C6)"),
              {own, size});
        size = broadcastExtent(size, own);
      }
    }
    return sizes;
  }

  void addLookups() {
    auto shapes = llvm::map_to_vector<2>(pickers, [&](const Picker &picker) {
      return getPickedShape(picker.tensor);
    });
    Shape sizes = broadcast(shapes);
    Condition areSlicesEmpty = isEmpty(selection.shape);
    insertDims(sizes);
    for (auto [picker, shape] : llvm::zip_equal(pickers, shapes)) {
      if (isMask(picker.tensor))
        addPlaces(picker, shape.front());
      else
        addIndices(picker, shape, isEmpty(sizes), areSlicesEmpty);
    }
    // With one picker, nothing is broadcast.
    for (Selection::Lookup &lookup : selection.lookups)
      lookup.indices.broadcasts = pickers.size() > 1;
  }

  void addPlaces(const Picker &mask, const Index &count) {
    for (auto maskDim : llvm::seq<unsigned>(getRank(mask.tensor))) {
      Selection::Lookup &lookup = selection.lookups.emplace_back();
      lookup.indices = {
          mask.tensor,
          {selection.firstLookupDim + selection.numLookupDims - 1}};
      lookup.dim = mask.dim + maskDim;
      lookup.extent = extents[*lookup.dim];
      lookup.outOfRange = OutOfRange::Clamp;
      lookup.maskDim = maskDim;
      lookup.count = count;
    }
  }

  void addIndices(const Picker &picker, const Shape &shape,
                  const Condition &picksNothing,
                  const Condition &areSlicesEmpty) {
    Selection::Lookup &lookup = selection.lookups.emplace_back();
    lookup.indices = alignTo(picker.tensor, selection.firstLookupDim +
                                                selection.numLookupDims);
    lookup.dim = picker.dim;
    lookup.extent = extents[picker.dim];
    lookup.outOfRange = outOfRange;
    lookup.message = ("index {0} is out of range for dimension " +
                      Twine(picker.dim) + " of extent {1} (C3)")
                         .str();
    if (outOfRange == OutOfRange::Skip)
      return;
    Condition needsSlot = !isEmpty(shape);
    if (outOfRange == OutOfRange::Error) {
      // As in NumPy, a tensor of rank 0 is checked like a plain index.
      needsSlot = lookup.isChecked = shape.empty() ? true : !picksNothing;
      lookup.isCheckedUnread = shape.empty()
                                   ? picksNothing | areSlicesEmpty
                                   : lookup.isChecked & areSlicesEmpty;
    }
    context.requireAtRunTime(
        (lookup.extent != 0) | !needsSlot,
        "every index is out of range for dimension {0} of extent 0 (C3)",
        {int64_t(picker.dim)});
  }

  const Slice whole = {std::nullopt, std::nullopt, 1};
  SubscriptAttr subscript;
  /// Those that no entry has taken yet.
  ValueRange bounds;
  OutOfRange outOfRange;
  Value tensor, value;
  ShapeContext &context;

  int64_t numNamed = 0;
  Shape extents;
  Selection selection;
  SmallVector<Picker> pickers;
  bool hasPicked = false, hasJustPicked = false, areNeighbors = true;
};

} // namespace

FailureOr<Selection> tx::resolveSelection(GetValueOp::Adaptor op,
                                          ShapeContext &context) {
  return SubscriptResolver(op, op.getSource(), nullptr, context).resolve();
}

FailureOr<Selection> tx::resolveSelection(SetValueOp::Adaptor op,
                                          ShapeContext &context) {
  return SubscriptResolver(op, op.getDest(), op.getValue(), context).resolve();
}

ResultShapes tx::inferShapes(GetValueOp::Adaptor op, ShapeContext &context) {
  FailureOr<Selection> selection = resolveSelection(op, context);
  if (failed(selection))
    return failure();
  return SmallVector<Shape, 1>{selection->shape};
}

ResultShapes tx::inferShapes(SetValueOp::Adaptor op, ShapeContext &context) {
  Type type = getElementTypeOrSelf(op.getDest());
  if (getElementTypeOrSelf(op.getValue()) != type)
    return context.reject(
        "the value has another element type than the destination (C1)");
  if (failed(verifyReduction(op.getReduce(), type, context)))
    return failure();
  FailureOr<Selection> selection = resolveSelection(op, context);
  if (failed(selection))
    return failure();

  Shape value = context.getShape(op.getValue());
  for (int64_t dim = 0, rank = value.size(); dim < rank; ++dim) {
    std::optional<unsigned> along = selection->value.dims[dim];
    Index selected = along ? selection->shape[*along] : 1;
    context.require((value[dim] == selected) | (value[dim] == 1),
                    "the value has extent {0} in dimension {1}, which does not "
                    "broadcast to the selected extent {2} (C5)",
                    {value[dim], dim, selected});
  }
  if (!selection->lookups.empty())
    requireWithinLimits(selection->shape,
                        IntegerType::get(type.getContext(), 8), context);
  return SmallVector<Shape, 1>{context.getShape(op.getDest())};
}
