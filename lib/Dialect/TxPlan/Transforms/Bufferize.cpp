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

static void resolveStore(StoreOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value source = getUnderlyingBuffer(op.getValue());
  if (source != op.getBuffer()) {
    if (isa_and_nonnull<scf::ForOp, scf::IfOp>(source.getDefiningOp())) {
      auto getAddress = [&](Value buffer) {
        return Index(b,
                     memref::ExtractAlignedPointerAsIndexOp::create(b, buffer)
                         .getResult());
      };
      Condition differ =
          getAddress(op.getValue()) != getAddress(op.getBuffer());
      b.setInsertionPoint(
          scf::IfOp::create(b, differ.materialize(b)).thenYield());
    }
    createCopy(b, op.getValue(), op.getBuffer());
  }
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
    getOperation().walk(resolveStore);
  }
};
} // namespace
} // namespace mlir::txplan
