//===- IndexingPatterns.cpp - Cancel reads and writes against each other --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RewriteUtils.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace mlir::tx;

/// Replaces `op`, which is to lose no error.
static void replaceChecked(PatternRewriter &rewriter, Operation *op,
                           Value value) {
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  emitGuards(b, op);
  emitIndexGuards(b, op, Checked::All);
  replaceWithCasts(rewriter, op, value);
}

/// Whether two ops pick the same elements from tensors of one shape.
template <typename OpT>
static bool selectAlike(OpT op, SetValueOp write) {
  return op.getSubscript() == write.getSubscript() &&
         llvm::equal(op.getBounds(), write.getBounds()) &&
         op.getOutOfRange() == write.getOutOfRange();
}

static bool selectAlike(TakeAlongAxisOp op, PutAlongAxisOp write) {
  return op.getIndices() == write.getIndices() &&
         getPositiveAxis(op) == getPositiveAxis(write) &&
         op.getBroadcast() == write.getBroadcast() &&
         op.getOutOfRange() == write.getOutOfRange();
}

/// Whether a value that broadcasts to `selected` is certain to have that shape.
static bool isNotBroadcast(const Shape &value, const Shape &selected) {
  // An extent of 1 or `?` may broadcast; any other must equal the selected one.
  return llvm::equal(
      value, selected, [](const Index &own, const Index &target) {
        return own.isSameAs(target) || (own.isConstant() && !own.is(1));
      });
}

template <typename OpT>
static bool keepsDimensions(OpT op) {
  return llvm::all_of(op.getSubscript().getEntries(),
                      [](const SubscriptEntry &entry) {
                        return entry.kind == SubscriptEntry::Kind::Slice ||
                               entry.kind == SubscriptEntry::Kind::Ellipsis;
                      });
}

/// Whether the subscript of `op` picks every element, in order.
template <typename OpT>
static bool selectsWholeTensor(OpT op, Value tensor) {
  StaticShapeContext context;
  FailureOr<Selection> selection = resolveSelection(op, context);
  auto isTensor = [](Value bound) { return !bound.getType().isIndex(); };
  if (failed(selection) || llvm::any_of(op.getBounds(), isTensor))
    return false;
  bool isOpen = llvm::all_of(
      op.getSubscript().getEntries(), [](const SubscriptEntry &entry) {
        auto [start, end, step] = entry.bounds;
        return entry.kind != SubscriptEntry::Kind::Index && end.isAbsent() &&
               (start.isAbsent() || start == SubscriptBound::literal(0)) &&
               (step.isAbsent() || step == SubscriptBound::literal(1));
      });
  return isOpen ||
         llvm::equal(selection->ranges, context.getShape(tensor),
                     [&](const Selection::Range &range, const Index &extent) {
                       if (!range.selectedDim)
                         return extent.is(1);
                       return range.step.is(1) &&
                              selection->shape[*range.selectedDim].isSameAs(
                                  extent);
                     });
}

static LogicalResult foldWholeSetValue(SetValueOp op,
                                       PatternRewriter &rewriter) {
  // In a loop or a branch, the destination is what keeps a tensor in one
  // buffer.
  if (op->getParentOfType<RegionBranchOpInterface>() ||
      op.getReduce() != Reduction::Assign || !keepsDimensions(op) ||
      !selectsWholeTensor(op, op.getDest()) || failed(getKnownShapes(op)))
    return failure();
  StaticShapeContext context;
  Shape value = context.getShape(op.getValue());
  Shape selected = resolveSelection(op, context).value_or(Selection()).shape;
  if (op.getValue() != op.getDest() && !isNotBroadcast(value, selected))
    return failure();
  replaceGuarded(rewriter, op, op.getValue());
  return success();
}

static LogicalResult dropOverwrittenSetValue(SetValueOp op,
                                             PatternRewriter &rewriter) {
  auto earlier = op.getDest().getDefiningOp<SetValueOp>();
  if (!earlier || !earlier->hasOneUse() ||
      op.getReduce() != Reduction::Assign || failed(getKnownShapes(earlier)))
    return failure();
  bool selectsSame = selectAlike(earlier, op);
  if (!selectsSame && !selectsWholeTensor(op, op.getDest()))
    return failure();
  rewriter.setInsertionPoint(earlier);
  // With the same indices, `op` repeats the checks.
  if (selectsSame)
    replaceGuarded(rewriter, earlier, earlier.getDest());
  else
    replaceChecked(rewriter, earlier, earlier.getDest());
  return success();
}

static LogicalResult foldWholeGetValue(GetValueOp op,
                                       PatternRewriter &rewriter) {
  if (!keepsDimensions(op) || !selectsWholeTensor(op, op.getSource()) ||
      failed(getKnownShapes(op)))
    return failure();
  replaceGuarded(rewriter, op, op.getSource());
  return success();
}

/// Reading back what was just written gives the value, unless two updates can
/// meet, or one can be dropped.
template <typename ReadOp, typename WriteOp>
static LogicalResult foldReadOfWrite(ReadOp op, PatternRewriter &rewriter) {
  auto write = op.getSource().template getDefiningOp<WriteOp>();
  if (!write || write.getReduce() != Reduction::Assign ||
      !selectAlike(op, write) || failed(getKnownShapes(op)) ||
      failed(getKnownShapes(write)))
    return failure();
  StaticShapeContext context;
  Selection written = *resolveSelection(write, context);
  Shape value = context.getShape(written.value.tensor);
  bool keepsAll = written.isBasic() ||
                  ((write.getUniqueIndices() || written.numLookupDims == 0) &&
                   write.getOutOfRange() == OutOfRange::Error);
  // put_along_axis ignores surplus values, and all of them if it has no
  // indices.
  bool isExact =
      std::is_same_v<WriteOp, SetValueOp>
          ? isNotBroadcast(value, written.shape)
          : llvm::equal(value, written.shape, std::mem_fn(&Index::isSameAs));
  if (!keepsAll || written.filter.tensor || !isExact ||
      value.size() != size_t(op.getType().getRank()))
    return failure();
  ImplicitLocOpBuilder b(write.getLoc(), rewriter);
  emitGuards(b, write);
  // The read's own guards would ask for the shape of `write`.
  rewriter.modifyOpInPlace(op, [&] {
    op.getSourceMutable().set(
        b.createOrFold<tensor::CastOp>(write.getType(), write.getDest()));
  });
  replaceChecked(rewriter, op, written.value.tensor);
  return success();
}

/// Writing back what was just read changes nothing, with duplicates too.
template <typename ReadOp, typename WriteOp>
static LogicalResult foldWriteOfRead(WriteOp op, PatternRewriter &rewriter) {
  StaticShapeContext context;
  FailureOr<Selection> selection = resolveSelection(op, context);
  auto read = succeeded(selection)
                  ? selection->value.tensor.getDefiningOp<ReadOp>()
                  : nullptr;
  if (!read || op.getReduce() != Reduction::Assign ||
      read.getSource() != op.getDest() || !selectAlike(read, op) ||
      failed(getKnownShapes(read)) || failed(getKnownShapes(op)))
    return failure();
  ImplicitLocOpBuilder b(read.getLoc(), rewriter);
  Shape shape = emitGuards(b, read).front();
  // The guards of `op` need only the shape of its value.
  Value blank = b.createOrFold<tensor::CastOp>(
      read.getType(), createEmpty(b, shape, read.getType().getElementType()));
  rewriter.modifyOpInPlace(op, [&] { op->replaceUsesOfWith(read, blank); });
  replaceChecked(rewriter, op, op.getDest());
  return success();
}

void tx::populateIndexingPatterns(RewritePatternSet &patterns) {
  patterns.add(foldWholeGetValue);
  patterns.add(foldWholeSetValue);
  patterns.add(dropOverwrittenSetValue);
  patterns.add(foldReadOfWrite<GetValueOp, SetValueOp>);
  patterns.add(foldReadOfWrite<TakeAlongAxisOp, PutAlongAxisOp>);
  patterns.add(foldWriteOfRead<GetValueOp, SetValueOp>);
  patterns.add(foldWriteOfRead<TakeAlongAxisOp, PutAlongAxisOp>);
}
