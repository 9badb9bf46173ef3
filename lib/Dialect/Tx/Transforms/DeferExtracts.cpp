//===- DeferExtracts.cpp - Keep numbers that are read in tensors ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"
#include "tensorx/Dialect/Tx/Transforms/Passes.h"
#include "tensorx/Dialect/Tx/Utils/TensorBuilders.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tx;

namespace {

class ExtractDeferrer {
public:
  explicit ExtractDeferrer(func::FuncOp function)
      : b(function.getLoc(), function.getContext()) {}

  LogicalResult run(func::FuncOp function) {
    SmallVector<Operation *> users;
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      bool takesRead = llvm::any_of(
          op->getOperands(), [&](Value operand) { return isRead(operand); });
      if (isa<tensor::ExtractOp>(op) || (takesRead && isScalarArithmetic(op)))
        order.try_emplace(op, order.size());
      else if (takesRead)
        users.push_back(op);
    });
    for (Operation *user : users)
      if (failed(rewrite(user)))
        return failure();
    for (Operation *op : llvm::reverse(llvm::make_first_range(order)))
      op->erase();
    return success();
  }

private:
  static bool isScalarArithmetic(Operation *op) {
    return OpTrait::hasElementwiseMappableTraits(op) &&
           !isa<linalg::LinalgOp>(op->getParentOp()) &&
           llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
  }

  bool isRead(Value number) const {
    return order.contains(number.getDefiningOp());
  }

  LogicalResult rewrite(Operation *user) {
    b.setInsertionPoint(user);
    b.setLoc(user->getLoc());
    replaceIndicesByTensors(user, [&](Value index) {
      return isRead(index) ? emitTensor(index, b.getI64Type()) : nullptr;
    });
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(user))
      slice.getOffsetsMutable().assign(deferOffsets(slice.getOffsets()));
    if (auto slice = dyn_cast<tensor::InsertSliceOp>(user))
      slice.getOffsetsMutable().assign(deferOffsets(slice.getOffsets()));
    if (llvm::none_of(user->getOperands(),
                      [&](Value operand) { return isRead(operand); }))
      return success();
    return user->emitOpError(
        "cannot be compiled: a number read from a tensor can only be a "
        "subscript's index, or the offset of a slice");
  }

  SmallVector<Value> deferOffsets(ValueRange offsets) {
    return llvm::map_to_vector(offsets, [&](Value offset) {
      return isRead(offset)
                 ? emitExtract(b, emitTensor(offset, offset.getType()), {})
                 : offset;
    });
  }

  /// The element that `op` reads, as a tensor of rank 0.
  Value emitElement(tensor::ExtractOp op) {
    auto offsets =
        llvm::to_vector_of<OpFoldResult>(deferOffsets(op.getIndices()));
    SmallVector<OpFoldResult> ones(offsets.size(), b.getIndexAttr(1));
    if (offsets.empty())
      return op.getTensor();
    return tensor::ExtractSliceOp::create(
        b, op.getLoc(), RankedTensorType::get({}, op.getType()), op.getTensor(),
        offsets, ones, ones);
  }

  /// Computes `number` again, in a tensor of rank 0. Each use gets its own, so
  /// that it can fuse.
  Value emitTensor(Value number, Type type) {
    SetVector<Operation *> needed;
    needed.insert(number.getDefiningOp());
    for (size_t next = 0; next < needed.size(); ++next)
      if (Operation *op = needed[next]; !isa<tensor::ExtractOp>(op))
        for (Value operand : op->getOperands())
          if (isRead(operand))
            needed.insert(operand.getDefiningOp());
    SmallVector<Operation *> ops = needed.takeVector();
    llvm::sort(ops, [&](Operation *lhs, Operation *rhs) {
      return order.lookup(lhs) < order.lookup(rhs);
    });

    SmallVector<Value> extracted, inputs;
    for (Operation *op : ops) {
      if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
        extracted.push_back(extract);
        inputs.push_back(emitElement(extract));
      }
    }
    SmallVector<AffineMap> maps(inputs.size(), b.getMultiDimIdentityMap(0));
    Value init = emitEmpty(b, RankedTensorType::get({}, type), {});
    return emitGeneric(
        b, inputs, maps, init, [&](ValueRange elements) -> Value {
          IRMapping mapping;
          mapping.map(extracted, elements);
          for (Operation *op : ops)
            if (!isa<tensor::ExtractOp>(op))
              b.clone(*op, mapping);
          Value result = mapping.lookup(number);
          return type.isIndex() ? result
                                : arith::IndexCastOp::create(b, type, result);
        });
  }

  ImplicitLocOpBuilder b;
  /// The ops whose results depend on elements, numbered in the order of the
  /// function.
  llvm::MapVector<Operation *, size_t> order;
};

} // namespace

LogicalResult tx::deferExtracts(func::FuncOp function) {
  return ExtractDeferrer(function).run(function);
}
