//===- Subscript.cpp - Subscripts, and Paddle's form of them --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tensorx/Dialect/Tx/IR/ShapeRules.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tx;

SubscriptBound SubscriptBound::get(OpFoldResult number,
                                   SmallVectorImpl<Value> &operands) {
  if (std::optional<int64_t> constant = getConstantIntValue(number))
    return literal(*constant);
  operands.push_back(cast<Value>(number));
  return dynamic();
}

llvm::hash_code tx::hash_value(const SubscriptEntry &entry) {
  llvm::hash_code hash = llvm::hash_value(entry.kind);
  for (SubscriptBound bound : entry.bounds)
    hash = llvm::hash_combine(hash, bound.kind, bound.value);
  return hash;
}

unsigned SubscriptAttr::getNumDynamicBounds() const {
  unsigned count = 0;
  for (const SubscriptEntry &entry : getEntries())
    count +=
        llvm::count_if(entry.bounds, std::mem_fn(&SubscriptBound::isDynamic));
  return count;
}

LogicalResult
SubscriptAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                      ArrayRef<SubscriptEntry> entries) {
  for (const SubscriptEntry &entry : entries) {
    if (entry.kind == SubscriptEntry::Kind::Slice)
      continue;
    auto [start, end, step] = entry.bounds;
    bool isTensor = entry.kind == SubscriptEntry::Kind::Tensor;
    if (start.isAbsent() == (isTensor || entry.consumesDimension()) ||
        (isTensor && !start.isDynamic()) || !end.isAbsent() || !step.isAbsent())
      return emitError() << "an index takes one bound, and 'at' one operand; "
                            "'...' and 'newaxis' take none";
  }
  return success();
}

static SmallVector<int64_t> normalizeAxes(ArrayRef<int64_t> axes,
                                          int64_t rank) {
  return llvm::map_to_vector(
      axes, [&](int64_t axis) { return normalizeAxis(axis, rank); });
}

LogicalResult
PaddleSlice::verify(int64_t rank,
                    function_ref<InFlightDiagnostic()> emitError) const {
  if (starts.size() != axes.size() || ends.size() != axes.size() ||
      (!steps.empty() && steps.size() != axes.size()))
    return emitError() << "starts, ends and steps need one entry for each axis";
  SmallVector<int64_t> sliced = normalizeAxes(axes, rank);
  for (int64_t axis : sliced)
    if (axis < 0 || axis >= rank || llvm::count(sliced, axis) > 1)
      return emitError() << "axes must be distinct, and lie in [" << -rank
                         << ", " << rank << ")";
  if (llvm::any_of(noneAxes, [](int64_t axis) { return axis < 0; }))
    return emitError() << "none_axes must not be negative";
  for (int64_t axis : decreaseAxes)
    if (!llvm::is_contained(sliced, normalizeAxis(axis, rank)))
      return emitError() << "decrease_axes has " << axis
                         << ", but axes has not";
  return success();
}

/// Appends the numbers that are not constants to `bounds`.
static SubscriptAttr toSubscript(OpBuilder &builder, Value tensor,
                                 const PaddleSlice &slice,
                                 SmallVectorImpl<Value> &bounds) {
  int64_t rank = cast<RankedTensorType>(tensor.getType()).getRank();
  assert(succeeded(
      slice.verify(rank, [&] { return mlir::emitError(tensor.getLoc()); })));
  SmallVector<int64_t> axes = normalizeAxes(slice.axes, rank);
  SmallVector<int64_t> indexed = normalizeAxes(slice.decreaseAxes, rank);

  const SubscriptEntry newAxis = {SubscriptEntry::Kind::NewAxis};
  SmallVector<SubscriptEntry> entries;
  for (int64_t dim = 0; dim < rank; ++dim) {
    entries.append(llvm::count(slice.noneAxes, dim), newAxis);
    SubscriptEntry &entry = entries.emplace_back();
    size_t at = llvm::find(axes, dim) - axes.begin();
    if (at == axes.size())
      continue;
    entry.bounds[0] = SubscriptBound::get(slice.starts[at], bounds);
    if (llvm::is_contained(indexed, dim)) {
      entry.kind = SubscriptEntry::Kind::Index;
      continue;
    }
    entry.bounds[1] = SubscriptBound::get(slice.ends[at], bounds);
    if (!slice.steps.empty())
      entry.bounds[2] = SubscriptBound::get(slice.steps[at], bounds);
  }
  entries.resize(rank + slice.noneAxes.size(), newAxis);
  return builder.getAttr<SubscriptAttr>(entries);
}

static SubscriptAttr toSubscript(OpBuilder &builder,
                                 const PaddleIndices &given) {
  return builder.getAttr<SubscriptAttr>(SmallVector<SubscriptEntry>(
      given.indices.size(), SubscriptEntry::tensor()));
}

void GetValueOp::build(OpBuilder &builder, OperationState &state, Value source,
                       const PaddleSlice &slice) {
  SmallVector<Value> bounds;
  SubscriptAttr subscript = toSubscript(builder, source, slice, bounds);
  build(builder, state, source, bounds, subscript);
}

void GetValueOp::build(OpBuilder &builder, OperationState &state, Value source,
                       const PaddleIndices &indices) {
  build(builder, state, source, indices.indices, toSubscript(builder, indices));
}

void SetValueOp::build(OpBuilder &builder, OperationState &state, Value value,
                       Value dest, const PaddleSlice &slice) {
  SmallVector<Value> bounds;
  SubscriptAttr subscript = toSubscript(builder, dest, slice, bounds);
  build(builder, state, dest.getType(), value, dest, bounds, subscript);
}

void SetValueOp::build(OpBuilder &builder, OperationState &state, Value value,
                       Value dest, const PaddleIndices &indices) {
  build(builder, state, dest.getType(), value, dest, indices.indices,
        toSubscript(builder, indices),
        indices.accumulate ? Reduction::Add : Reduction::Assign);
}

bool tx::isReadFromTensor(Value number, size_t maxVisited) {
  SetVector<Value> visited;
  visited.insert(number);
  for (size_t next = 0; next < std::min(visited.size(), maxVisited); ++next) {
    Operation *op = visited[next].getDefiningOp();
    if (isa_and_nonnull<tensor::ExtractOp>(op))
      return true;
    if (op && OpTrait::hasElementwiseMappableTraits(op))
      visited.insert_range(op->getOperands());
  }
  return false;
}

template <typename OpT>
static void replaceIndices(OpT op, function_ref<Value(Value)> toTensor) {
  SmallVector<SubscriptEntry> entries(op.getSubscript().getEntries());
  OpOperand *next = op.getBoundsMutable().begin();
  for (SubscriptEntry &entry : entries) {
    OpOperand *first = next;
    next +=
        llvm::count_if(entry.bounds, std::mem_fn(&SubscriptBound::isDynamic));
    if (entry.kind != SubscriptEntry::Kind::Index || first == next)
      continue;
    if (Value tensor = toTensor(first->get())) {
      first->set(tensor);
      entry = SubscriptEntry::tensor();
    }
  }
  op.setSubscriptAttr(SubscriptAttr::get(op.getContext(), entries));
}

void tx::replaceIndicesByTensors(Operation *op,
                                 function_ref<Value(Value)> toTensor) {
  TypeSwitch<Operation *>(op).Case<GetValueOp, SetValueOp>(
      [&](auto known) { replaceIndices(known, toTensor); });
}
