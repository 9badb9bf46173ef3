//===- EmbedPTX.cpp - Kernels as embedded PTX -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPUToRuntime/Launches.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "tensorx/Conversion/Passes.h"
#include "llvm/Support/FileSystem.h"

namespace mlir::tx {
#define GEN_PASS_DEF_EMBEDPTXPASS
#include "tensorx/Conversion/Passes.h.inc"

/// Upstream looks only at the environment, and not in the usual place.
static StringRef getToolkitPath() {
  constexpr StringRef kUsual = "/usr/local/cuda";
  StringRef path = NVVM::getCUDAToolkitPath();
  return path.empty() && llvm::sys::fs::exists(
                             kUsual + "/nvvm/libdevice/libdevice.10.bc")
             ? kUsual
             : path;
}

/// Without libdevice, upstream silently leaves its functions undefined.
static LogicalResult requireMathLibrary(gpu::GPUModuleOp module) {
  if (!getToolkitPath().empty())
    return success();
  return failure(
      module
          .walk([](LLVM::CallOp call) -> WalkResult {
            return emitError(call.getLoc(), "on a GPU, this op needs ")
                   << call.getCallee().value_or("a function")
                   << " from libdevice: set CUDA_HOME to a CUDA Toolkit";
          })
          .wasInterrupted());
}

namespace {
struct EmbedPTX : impl::EmbedPTXPassBase<EmbedPTX> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(embed(getOperation())))
      signalPassFailure();
  }

  LogicalResult embed(ModuleOp module) {
    for (gpu::GPUModuleOp kernels : module.getOps<gpu::GPUModuleOp>())
      if (failed(requireMathLibrary(kernels)))
        return failure();
    gpu::TargetOptions options(getToolkitPath(), {}, {}, {},
                               gpu::CompilationTarget::Assembly);
    if (failed(gpu::transformGpuModulesToBinaries(module, nullptr, options)))
      return failure();

    auto binaries = llvm::to_vector(module.getOps<gpu::BinaryOp>());
    if (binaries.empty())
      return writePTX("");
    if (binaries.size() > 1)
      return binaries[1].emitOpError("is a second module of kernels");
    StringRef ptx = cast<gpu::ObjectAttr>(binaries[0].getObjects()[0])
                        .getObject()
                        .getValue()
                        .rtrim('\0');
    binaries[0].erase();
    HostModule host(module);
    ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
    LLVM::GlobalOp blob =
        host.addBlob(b, ptx, [&] { return host.addString(b, ptx); });
    return failure(failed(lowerLaunches(host, blob)) || failed(writePTX(ptx)));
  }

  LogicalResult writePTX(StringRef ptx) {
    if (ptxFile.empty())
      return success();
    llvm::Error error = llvm::writeToOutput(ptxFile, [&](raw_ostream &file) {
      file << ptx;
      return llvm::Error::success();
    });
    if (error)
      return emitError(getOperation().getLoc(), "cannot write the PTX: ")
             << toString(std::move(error));
    return success();
  }
};
} // namespace
} // namespace mlir::tx
