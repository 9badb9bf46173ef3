//===- EmitEntryPoints.cpp - Errors and the TxModule ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Host/HostModule.h"
#include "Codegen/Host/Tuning.h"
#include "Codegen/Kernel/Elements.h"
#include "Codegen/Kernel/LLVMLowering.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tensorx/Conversion/Passes.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"
#include "tensorx/Support/Location.h"

namespace mlir::tx {
#define GEN_PASS_DEF_EMITENTRYPOINTSPASS
#include "tensorx/Conversion/Passes.h.inc"

static_assert(int(Target::Cpu) == TxTargetCpu &&
              int(Target::Cuda) == TxTargetCuda &&
              int(Target::CudaEmulated) == TxTargetCudaEmulated &&
              kMaxRank == TX_MAX_RANK);

static void lowerRequire(ImplicitLocOpBuilder &b, HostModule &host,
                         RequireOp op) {
  replaceByEarlyReturn(b, op, op.getCondition(), [&] {
    int64_t count = 0;
    Value frame =
        host.getFrame(b, static_cast<int64_t>(op.getNumbers().size()));
    for (Value number : op.getNumbers())
      storeWord(b, frame, count++, Index(b, number));
    return host.callForStatus(
        b, "txFail",
        {host.addMessage(b, op.getMessage()), frame, toWord(b, count)});
  });
}

/// Only a buffer that passes through control flow still needs a descriptor.
static void lowerView(ImplicitLocOpBuilder &b,
                      const LLVMTypeConverter &converter, txplan::ViewOp op) {
  if (!op->use_empty()) {
    Location loc = op.getLoc();
    auto descriptor =
        MemRefDescriptor::poison(b, loc, converter.convertType(op.getType()));
    Value pointer = toPointer(b, Index(b, op.getAddress()));
    descriptor.setAllocatedPtr(b, loc, pointer);
    descriptor.setAlignedPtr(b, loc, pointer);
    descriptor.setConstantOffset(b, loc, 0);
    for (auto [dim, size, stride] :
         llvm::enumerate(op.getSizes(), op.getStrides())) {
      descriptor.setSize(b, loc, dim, toWord(b, Index(b, size)));
      descriptor.setStride(b, loc, dim, toWord(b, Index(b, stride)));
    }
    op->replaceAllUsesWith(
        UnrealizedConversionCastOp::create(b, op.getType(), Value(descriptor)));
  }
  op.erase();
}

static TxParameter describe(const txplan::Parameter &parameter, Target target) {
  TxParameter result = {};
  result.dtype = getDLPackType(getElementTypeOrSelf(parameter.type));
  auto tensor = dyn_cast<RankedTensorType>(parameter.type);
  for (int64_t extent : tensor ? tensor.getShape() : ArrayRef<int64_t>())
    result.shape[result.rank++] = ShapedType::isDynamic(extent) ? -1 : extent;
  bool isDevice = parameter.memory ? parameter.memory == txplan::Memory::Device
                                   : target != Target::Cpu;
  result.deviceType = isDevice ? kDLCUDA : kDLCPU;
  result.isScalar = !tensor;
  result.isStrided = parameter.isStrided;
  result.inPlace =
      parameter.inPlace ? static_cast<int32_t>(*parameter.inPlace) : -1;
  return result;
}

/// The fields of a TxFunction.
static Value describe(ImplicitLocOpBuilder &b, HostModule &host,
                      txplan::ExportOp op, Target target) {
  std::vector<TxParameter> parameters;
  for (const txplan::Parameter &parameter : getParameters(op))
    parameters.push_back(describe(parameter, target));
  StringRef bytes(reinterpret_cast<const char *>(parameters.data()),
                  parameters.size() * sizeof(TxParameter));
  auto getAddress = [&](StringRef name) {
    auto function = cast<func::FuncOp>(host.lookup(name));
    Value value = func::ConstantOp::create(b, function.getFunctionType(), name);
    return UnrealizedConversionCastOp::create(
               b, b.getType<LLVM::LLVMPointerType>(), value)
        .getResult(0);
  };
  FunctionType signature = op.getSignature();
  return emitStruct(
      b,
      {emitInt32(b, TX_ABI_VERSION), emitInt32(b, static_cast<int32_t>(target)),
       host.addString(b, op.getName()),
       host.addString(b, describeLocation(op.getLoc())),
       emitInt32(b, static_cast<int32_t>(signature.getNumInputs())),
       emitInt32(b, static_cast<int32_t>(signature.getNumResults())),
       host.addBytes(b, bytes), getAddress(op.getShapes()),
       getAddress(op.getBody())});
}

static void describeModule(ImplicitLocOpBuilder &b, HostModule &host,
                           Target target) {
  auto exports = llvm::to_vector(host.getModule().getOps<txplan::ExportOp>());
  b.setLoc(host.getModule().getLoc());
  LLVM::GlobalOp functions = host.addGlobal(b, "txFunctions", [&] {
    auto entries = llvm::map_to_vector(exports, [&](txplan::ExportOp op) {
      return describe(b, host, op, target);
    });
    return emitArray(b, entries.empty() ? b.getI8Type() : entries[0].getType(),
                     entries);
  });
  host.addGlobal(b, kModuleSymbol,
                 [&] {
                   return emitStruct(
                       b, {emitInt32(b, TX_ABI_VERSION),
                           emitInt32(b, static_cast<int32_t>(exports.size())),
                           LLVM::AddressOfOp::create(b, functions)});
                 })
      .setLinkage(LLVM::Linkage::External);
  for (txplan::ExportOp op : exports)
    op.erase();
}

namespace {
struct EmitEntryPoints : impl::EmitEntryPointsPassBase<EmitEntryPoints> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(detachTuning(getOperation())))
      return signalPassFailure();
    HostModule host(getOperation());
    ImplicitLocOpBuilder b(getOperation().getLoc(), &getContext());
    LLVMTypeConverter converter(&getContext());
    configureTypeConverter(converter);

    for (auto op : llvm::to_vector(getOperation().getOps<txplan::ExportOp>())) {
      for (StringRef name : {op.getShapes(), op.getBody()}) {
        Operation *function = host.lookup(name);
        if (!isEntryPoint(function)) {
          op.emitOpError("needs --convert-txplan-to-runtime first");
          return signalPassFailure();
        }
        if (failed(lowerControlFlow(function)))
          return signalPassFailure();
        SmallVector<Operation *> ops;
        function->walk([&](Operation *nested) { ops.push_back(nested); });
        for (Operation *nested : llvm::reverse(ArrayRef(ops).drop_back())) {
          b.setInsertionPoint(nested);
          b.setLoc(nested->getLoc());
          if (auto require = dyn_cast<RequireOp>(nested))
            lowerRequire(b, host, require);
          else if (auto propagate = dyn_cast<txplan::PropagateOp>(nested))
            replaceByStatusCheck(b, propagate, propagate.getStatus());
          else if (isOpTriviallyDead(nested))
            nested->erase();
          else if (auto view = dyn_cast<txplan::ViewOp>(nested))
            lowerView(b, converter, view);
        }
      }
    }
    describeModule(b, host, target);
  }
};
} // namespace
} // namespace mlir::tx
