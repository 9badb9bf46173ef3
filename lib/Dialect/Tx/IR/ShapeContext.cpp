//===- ShapeContext.cpp - Where shape rules are evaluated -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Dialect/Tx/IR/ShapeContext.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"

using namespace mlir;
using namespace mlir::tx;

Shape tx::getStaticShape(Type type) {
  Shape shape;
  for (int64_t extent : cast<ShapedType>(type).getShape())
    shape.push_back(ShapedType::isDynamic(extent) ? Index::unknown() : extent);
  return shape;
}

RankedTensorType tx::getTensorType(ArrayRef<Index> shape, Type elementType) {
  auto extents = llvm::map_to_vector(shape, [](const Index &extent) {
    // A negative extent fails its guard, and cannot stand in a type.
    int64_t known = extent.getConstant().value_or(-1);
    return known < 0 ? ShapedType::kDynamic : known;
  });
  return RankedTensorType::get(extents, elementType);
}

SmallVector<Value> tx::getDynamicExtents(ImplicitLocOpBuilder &builder,
                                         Type type, ArrayRef<Index> shape) {
  SmallVector<Value> extents;
  for (auto [dim, extent] : llvm::enumerate(shape))
    if (cast<ShapedType>(type).isDynamicDim(dim))
      extents.push_back(extent.materialize(builder));
  return extents;
}

Shape StaticShapeContext::getShape(Value tensor) {
  Shape shape = getStaticShape(tensor.getType());
  if (knowledge == Knowledge::Types)
    return shape;
  while (auto castOp = tensor.getDefiningOp<tensor::CastOp>()) {
    tensor = castOp.getSource();
    if (!isa<RankedTensorType>(tensor.getType()))
      break;
    for (auto [extent, source] :
         llvm::zip(shape, getStaticShape(tensor.getType())))
      if (extent.isUnknown())
        extent = source;
  }
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    for (auto [extent, size] : llvm::zip(shape, empty.getMixedSizes()))
      if (Index known = getIndex(size);
          extent.isUnknown() && (known >= 0).isTrue())
        extent = known;
  return shape;
}

Index StaticShapeContext::getIndex(OpFoldResult number) {
  if (knowledge == Knowledge::Types && isa<Value>(number))
    return Index::unknown();
  std::optional<int64_t> constant = getConstantIntValue(number);
  return constant ? *constant : Index::unknown();
}

void StaticShapeContext::require(const Condition &holds, const Twine &message,
                                 ArrayRef<Index> numbers) {
  allHold &= holds.isTrue();
  if (!holds.isFalse() || violation)
    return;
  std::string text = message.str();
  for (auto [position, number] : llvm::enumerate(numbers)) {
    std::string slot = "{" + std::to_string(position) + "}";
    std::optional<int64_t> known = number.getConstant();
    for (size_t at = text.find(slot); at != text.npos; at = text.find(slot))
      text.replace(at, slot.size(), known ? std::to_string(*known) : "?");
  }
  violation = std::move(text);
}

void StaticShapeContext::requireAtRunTime(const Condition &holds, const Twine &,
                                          ArrayRef<Index>) {
  allHold &= holds.isTrue();
}

Shape DynamicShapeContext::getShape(Value tensor) {
  Shape shape = StaticShapeContext().getShape(tensor);
  // Sizes that an op is given keep no tensor alive.
  SmallVector<OpFoldResult> sizes;
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    sizes = empty.getMixedSizes();
  else if (auto expand = tensor.getDefiningOp<tensor::ExpandShapeOp>())
    sizes = expand.getMixedOutputShape();
  for (auto [dim, extent] : llvm::enumerate(shape))
    if (extent.isUnknown())
      extent = {builder, sizes.empty()
                             ? builder.createOrFold<tensor::DimOp>(tensor, dim)
                             : sizes[dim]};
  return shape;
}

Index DynamicShapeContext::countTrue(Value mask) {
  return {builder, builder.createOrFold<CountOp>(mask)};
}

void DynamicShapeContext::require(const Condition &holds, const Twine &message,
                                  ArrayRef<Index> numbers) {
  if (guards == Guards::Skip || holds.isTrue() || holds.isUnknown() ||
      llvm::any_of(numbers, std::mem_fn(&Index::isUnknown)))
    return;
  Value condition = holds.materialize(builder);
  RequireOp::create(
      builder, condition,
      builder.getStringAttr(subject + (subject.empty() ? "" : ": ") + message),
      materialize(builder, numbers));
}
