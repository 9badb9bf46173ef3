//===- Bufferize.cpp - From tensors to memrefs ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Bufferization/Transforms/Bufferize.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tensorx/Dialect/Tx/IR/ShapeContext.h"
#include "tensorx/Dialect/TxPlan/IR/Piece.h"
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h"

namespace mlir::txplan {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h.inc"

/// The buffer that `view` sees all of, as far as it is known statically.
static Value getUnderlyingBuffer(Value view) {
  while (auto result = dyn_cast<OpResult>(view)) {
    Operation *op = result.getOwner();
    unsigned number = result.getResultNumber();
    if (isa<memref::CastOp, memref::ExpandShapeOp, memref::CollapseShapeOp,
            memref::ExtractAlignedPointerAsIndexOp, ViewOp>(op)) {
      view = op->getOperand(0);
    } else if (auto loop = dyn_cast<scf::ForOp>(op);
               loop && getUnderlyingBuffer(loop.getYieldedValues()[number]) ==
                           loop.getRegionIterArg(number)) {
      view = loop.getInitArgs()[number];
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      Value first = getUnderlyingBuffer(branch.thenYield().getOperand(number));
      Value second = getUnderlyingBuffer(branch.elseYield().getOperand(number));
      return first == second ? first : view;
    } else {
      break;
    }
  }
  return view;
}

/// Whether only the run decides which buffer `buffer` is.
static bool isUndecided(Value buffer) {
  return isa_and_nonnull<scf::ForOp, scf::IfOp>(buffer.getDefiningOp());
}

/// Whether one of `buffers` may come out of the loop or branch that gives `source`.
static bool mayBeAnyOf(Value source, const DenseSet<Value> &buffers) {
  return source.getDefiningOp()
      ->walk([&](Operation *op) {
        if (!isa<scf::ForOp, scf::YieldOp>(op))
          return WalkResult::advance();
        for (Value operand : op->getOperands()) {
          Value origin = getUnderlyingBuffer(operand);
          if (buffers.contains(origin) ||
              (isa<MemRefType>(origin.getType()) && isUndecided(origin) && !buffers.empty()))
            return WalkResult::interrupt();
        }
        return WalkResult::advance();
      })
      .wasInterrupted();
}

static Value copyAside(ImplicitLocOpBuilder &b, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  type = MemRefType::get(type.getShape(), type.getElementType(), AffineMap(),
                         type.getMemorySpace());
  Value copy = memref::AllocOp::create(
      b, type, tx::getDynamicExtents(b, type, getExtents(b, buffer)));
  createCopy(b, buffer, copy);
  return copy;
}

static void emitStore(ImplicitLocOpBuilder &b, Value value, Value buffer) {
  if (isUndecided(getUnderlyingBuffer(value))) {
    auto getAddress = [&](Value memref) {
      return Index(b, memref::ExtractAlignedPointerAsIndexOp::create(b, memref).getResult());
    };
    Condition differ = getAddress(value) != getAddress(buffer);
    b.setInsertionPoint(scf::IfOp::create(b, differ.materialize(b)).thenYield());
  }
  createCopy(b, value, buffer);
}

/// The stores act at once, but bufferization does not know that they write. So a
/// value that lives where an earlier store writes, as in a swap, is saved first.
static void resolveStores(func::FuncOp function) {
  auto stores = llvm::to_vector(function.getOps<StoreOp>());
  DenseSet<Value> written;
  for (StoreOp op : stores) {
    Value value = op.getValue(), source = getUnderlyingBuffer(value);
    if (source == op.getBuffer())
      continue;
    ImplicitLocOpBuilder b(op.getLoc(), stores.front());
    if (written.contains(source) || (isUndecided(source) && mayBeAnyOf(source, written)))
      value = copyAside(b, value);
    b.setInsertionPointAfter(op);
    emitStore(b, value, op.getBuffer());
    written.insert(op.getBuffer());
  }
  for (StoreOp op : stores)
    op.erase();
}

namespace {
struct Bufferize : impl::BufferizePassBase<Bufferize> {
  void runOnOperation() override {
    bufferization::OneShotBufferizationOptions options;
    // A loop may carry a tensor that grows.
    options.allowReturnAllocsFromLoops = true;
    options.bufferAlignment = 0;
    options.opFilter.denyOperation([](Operation *op) {
      // Shape functions keep their tensor arguments, and only ask for extents.
      auto argument = isa<tensor::DimOp>(op)
                          ? dyn_cast<BlockArgument>(op->getOperand(0))
                          : nullptr;
      return argument && isa<func::FuncOp>(argument.getOwner()->getParentOp());
    });
    options.memCpyFn = [](OpBuilder &builder, Location loc, Value from,
                          Value to) {
      ImplicitLocOpBuilder b(loc, builder);
      createCopy(b, from, to);
      return success();
    };
    bufferization::BufferizationState state;
    if (failed(runOneShotBufferize(getOperation(), options, state)))
      return signalPassFailure();
    resolveStores(getOperation());
  }
};
} // namespace
} // namespace mlir::txplan
