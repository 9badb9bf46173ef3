//===- EmbedPTX.cpp - Kernels as embedded PTX -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPUToRuntime/Launches.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "tensorx/Conversion/Passes.h"
#include "llvm/Support/FileSystem.h"

namespace mlir::tx {
#define GEN_PASS_DEF_EMBEDPTXPASS
#define GEN_PASS_DEF_WRITEPTXPASS
#include "tensorx/Conversion/Passes.h.inc"

static std::string getLibdevicePath() {
  StringRef toolkit = NVVM::getCUDAToolkitPath();
  return (toolkit.empty() ? "/usr/local/cuda" : toolkit).str() +
         "/nvvm/libdevice/libdevice.10.bc";
}

namespace {
/// Links libdevice only where a kernel calls it. Upstream's serializer fails on
/// any wrong CUDA_HOME, and without one silently leaves the calls unresolved.
class PtxSerializer : public LLVM::ModuleToObject {
public:
  PtxSerializer(gpu::GPUModuleOp kernels, NVVM::NVVMTargetAttr target)
      : ModuleToObject(*kernels, target.getTriple(), target.getChip(),
                       target.getFeatures(), target.getO()) {
    NVVM::SerializeGPUModuleBase::init();
  }

private:
  std::optional<SmallVector<std::unique_ptr<llvm::Module>>>
  loadBitcodeFiles(llvm::Module &code) override {
    LLVM::CallOp call;
    getOperation().walk([&](LLVM::CallOp op) { call = call ? call : op; });
    SmallVector<std::unique_ptr<llvm::Module>> libraries;
    if (!call)
      return libraries;
    std::string path = getLibdevicePath();
    if (!llvm::sys::fs::exists(path)) {
      emitError(call.getLoc(), "on a GPU, this op needs libdevice, but ")
          << path << " is missing: set CUDA_HOME to a CUDA Toolkit";
      return std::nullopt;
    }
    if (!libraries.emplace_back(loadBitcodeFile(code.getContext(), path)))
      return std::nullopt;
    return libraries;
  }

  FailureOr<SmallVector<char, 0>> moduleToObject(llvm::Module &code) override {
    FailureOr<llvm::TargetMachine *> machine = getOrCreateTargetMachine();
    if (failed(machine))
      return failure();
    return translateModuleToISA(
        code, **machine, [&] { return emitError(getOperation().getLoc()); });
  }
};

struct EmbedPTX : impl::EmbedPTXPassBase<EmbedPTX> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(embed(getOperation())))
      signalPassFailure();
  }

  LogicalResult embed(ModuleOp module) {
    auto modules = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
    if (modules.empty())
      return writePTX("");
    ArrayAttr targets = modules[0].getTargetsAttr();
    auto target =
        targets ? dyn_cast<NVVM::NVVMTargetAttr>(targets[0]) : nullptr;
    if (!target || modules.size() > 1)
      return modules[0].emitOpError(
          "must be the only one, with an NVVM target");
    std::optional<SmallVector<char, 0>> text =
        PtxSerializer(modules[0], target).run();
    if (!text)
      return failure();
    StringRef ptx(text->data(), text->size());
    modules[0].erase();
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

struct WritePTX : impl::WritePTXPassBase<WritePTX> {
  using Base::Base;

  void runOnOperation() override {
    // A pass may run others only on what it holds.
    OwningOpRef<ModuleOp> copy = getOperation().clone();
    copy->removeSymNameAttr();
    getOperation().push_back(*copy);
    OpPassManager pm(ModuleOp::getOperationName());
    pm.addNestedPass<gpu::GPUModuleOp>(createConvertKernelsToNVVMPass());
    pm.addPass(createEmbedPTXPass({ptxFile}));
    if (failed(runPipeline(pm, *copy)))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tx
