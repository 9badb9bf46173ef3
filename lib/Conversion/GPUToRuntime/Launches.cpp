//===- Launches.cpp - Launches as runtime calls ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPUToRuntime/Launches.h"

#include "Codegen/Kernel/Elements.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;

LogicalResult tx::lowerLaunches(HostModule &host, LLVM::GlobalOp blob) {
  SmallVector<gpu::LaunchFuncOp> launches;
  host.getModule().walk([&](gpu::LaunchFuncOp op) { launches.push_back(op); });
  for (gpu::LaunchFuncOp op : llvm::reverse(launches)) {
    if (!isEntryPoint(op->getParentOp()) || op.getNumKernelOperands() != 1)
      return op.emitOpError("needs --txplan-emit-entry-points first");
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value shared = op.getDynamicSharedMemorySize();
    Value status = host.callForStatus(
        b, "txLaunchKernelWithShared",
        {LLVM::AddressOfOp::create(b, blob),
         host.addString(b, op.getKernelName()),
         toWord(b, Index(b, op.getGridSizeX())),
         toWord(b, Index(b, op.getBlockSizeX())),
         shared ? resize(b, shared, b.getI64Type()) : toWord(b, 0),
         op.getKernelOperand(0)});
    replaceByStatusCheck(b, op, status);
  }
  host.getModule()->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());
  return success();
}
