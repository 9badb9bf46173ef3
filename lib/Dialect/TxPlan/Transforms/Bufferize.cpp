//===- Bufferize.cpp - From tensors to memrefs ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Bufferization/Transforms/Bufferize.h"
#include "AliasSets.h"
#include "BufferTypes.h"
#include "ResolveStores.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "tensorx/Dialect/TxPlan/IR/Piece.h"
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h"

namespace mlir::txplan {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h.inc"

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
    cutAliasSets(getOperation());
    takeOverYields(getOperation());
    bufferization::BufferizationState state;
    if (failed(insertTensorCopies(getOperation(), options, state)) ||
        failed(pinBufferTypes(getOperation(), options, state)) ||
        failed(bufferizeOp(getOperation(), options, state)))
      return signalPassFailure();
    resolveStores(getOperation());
  }
};
} // namespace
} // namespace mlir::txplan
