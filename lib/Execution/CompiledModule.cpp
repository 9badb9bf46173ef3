//===- CompiledModule.cpp - Compiles a module in this process -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Execution/CompiledModule.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "tensorx/RuntimeSupport.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;
using namespace mlir::tx;
namespace orc = llvm::orc;

static void optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     llvm::OptimizationLevel level) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  // Without this, the passes would ignore `optnone`.
  llvm::PassInstrumentationCallbacks callbacks;
  llvm::OptNoneInstrumentation optNone(/*DebugLogging=*/false);
  optNone.registerCallbacks(callbacks);
  // Kernels wait for memory, so unrolling would only add compile time.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = false;
  tuning.LoopInterleaving = false;
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  builder.buildPerModuleDefaultPipeline(level).run(module, modules);
}

/// Moves the `optnone` functions into an object of their own. Only a machine at
/// level 0 compiles them in linear time, and the kernels need a better one.
static llvm::Error addUnoptimized(orc::LLJIT &jit, llvm::Module &module,
                                  orc::JITTargetMachineBuilder host) {
  if (llvm::none_of(module, std::mem_fn(&llvm::Function::hasOptNone)))
    return llvm::Error::success();
  for (llvm::GlobalValue &symbol : module.global_values()) {
    symbol.setLinkage(llvm::GlobalValue::ExternalLinkage);
    symbol.setDSOLocal(false);
  }
  llvm::ValueToValueMapTy mapping;
  auto part =
      llvm::CloneModule(module, mapping, [](const llvm::GlobalValue *symbol) {
        auto *function = dyn_cast<llvm::Function>(symbol);
        return function && function->hasOptNone();
      });
  for (llvm::Function &function : module)
    if (function.hasOptNone())
      function.deleteBody();
  host.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  host.setRelocationModel(llvm::Reloc::PIC_);
  host.setCodeModel(llvm::CodeModel::Small);
  auto object = orc::ConcurrentIRCompiler(host)(*part);
  return object ? jit.addObjectFile(std::move(*object)) : object.takeError();
}

static llvm::Error defineRuntimeSymbols(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
#define TX_DEFINE(name)                                                        \
  symbols[jit.mangleAndIntern(#name)] =                                        \
      orc::ExecutorSymbolDef::fromPtr(&(name), llvm::JITSymbolFlags::Exported)
  TX_DEFINE(txFail);
  TX_DEFINE(txScratchAllocate);
  TX_DEFINE(txScratchRelease);
  TX_DEFINE(txScratchClear);
  TX_DEFINE(txDeviceConstant);
  TX_DEFINE(txKernelStatus);
  TX_DEFINE(txParallelFor);
  TX_DEFINE(txLaunchKernel);
  TX_DEFINE(txTransfer);
  TX_DEFINE(txMatrixRank);
  TX_DEFINE(txEmulatorRegister);
  TX_DEFINE(txEmulatorAccess);
  TX_DEFINE(txEmulatorAddFloat);
  TX_DEFINE(txEmulatorAddBFloat);
#undef TX_DEFINE
  return jit.getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols)));
}

static llvm::Expected<std::unique_ptr<orc::LLJIT>> createJit(ModuleOp lowered,
                                                             Target target) {
  [[maybe_unused]] static const bool isInitialized =
      !llvm::InitializeNativeTarget() &&
      !llvm::InitializeNativeTargetAsmPrinter();
  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();

  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(lowered, *context);
  if (!module)
    return makeError("cannot translate to LLVM IR");
  module->setDataLayout((*machine)->createDataLayout());
  module->setTargetTriple((*machine)->getTargetTriple());
  optimize(*module, **machine,
           target == Target::CudaEmulated ? llvm::OptimizationLevel::O1
                                          : llvm::OptimizationLevel::O2);

  auto jit = orc::LLJITBuilder().setJITTargetMachineBuilder(*host).create();
  if (!jit)
    return jit;
  if (llvm::Error error = defineRuntimeSymbols(**jit))
    return error;
  if (llvm::Error error = addUnoptimized(**jit, *module, *host))
    return error;
  if (llvm::Error error =
          (*jit)->addIRModule({std::move(module), std::move(context)}))
    return error;
  return jit;
}

CompiledModule::CompiledModule() = default;
CompiledModule::~CompiledModule() = default;

std::unique_ptr<CompiledModule>
CompiledModule::compile(ModuleOp module, const LoweringOptions &options) {
  OwningOpRef<ModuleOp> lowered = module.clone();
  PassManager pm(module.getContext());
  buildLoweringPipeline(pm, options);
  if (failed(pm.run(*lowered)))
    return nullptr;

  std::unique_ptr<CompiledModule> compiled(new CompiledModule);
  orc::ExecutorAddr address;
  llvm::Error error =
      createJit(*lowered, options.target).moveInto(compiled->jit);
  if (!error)
    error = compiled->jit->lookup(kModuleSymbol).moveInto(address);
  if (error) {
    emitError(module.getLoc(), toString(std::move(error)));
    return nullptr;
  }
  compiled->descriptor = address.toPtr<const TxModule *>();
  return compiled;
}

const TxFunction *CompiledModule::getFunction(StringRef name) const {
  return txFindFunction(descriptor, name.str().c_str());
}
