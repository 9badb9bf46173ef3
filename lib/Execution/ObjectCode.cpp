//===- ObjectCode.cpp - Compiles a module to object files -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Execution/ObjectCode.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "tensorx/Runtime.h"
#include "tensorx/Support/Array.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace mlir::tx;
using MachineBuilder = llvm::orc::JITTargetMachineBuilder;

void tx::initializeNativeTarget() {
  [[maybe_unused]] static const bool isInitialized =
      !llvm::InitializeNativeTarget() &&
      !llvm::InitializeNativeTargetAsmPrinter();
}

std::string tx::describeNativeCpu() {
  std::vector<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    if (feature.second)
      features.push_back(feature.first().str());
  llvm::sort(features);
  return (llvm::sys::getHostCPUName() + " " + llvm::join(features, " ")).str();
}

static llvm::Expected<MachineBuilder> describeMachine(StringRef cpu) {
  initializeNativeTarget();
  if (cpu == "native")
    return MachineBuilder::detectHost();

  llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string problem;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return makeError(problem);
  // LLVM would only warn, and compile for some other CPU.
  std::unique_ptr<llvm::MCSubtargetInfo> known(
      target->createMCSubtargetInfo(triple, "", ""));
  if (!known->isCPUStringValid(cpu))
    return makeError("unknown CPU '", cpu,
                     "': expected native, or a name that llc -mcpu=help lists");
  return MachineBuilder(triple).setCPU(cpu.str());
}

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

/// Moves the `optnone` functions into a module of their own. Only a machine at
/// level 0 compiles them in linear time, and the kernels need a better one.
static std::unique_ptr<llvm::Module> splitUnoptimized(llvm::Module &module) {
  if (llvm::none_of(module, std::mem_fn(&llvm::Function::hasOptNone)))
    return nullptr;
  for (llvm::GlobalValue &symbol : module.global_values()) {
    if (!symbol.hasLocalLinkage())
      continue;
    symbol.setLinkage(llvm::GlobalValue::ExternalLinkage);
    symbol.setVisibility(llvm::GlobalValue::HiddenVisibility);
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
  return part;
}

/// The dynamic loader resolves the address of data at once, so it refuses the
/// library if the runtime lacks the marker of this version.
static void prepareLibrary(llvm::Module &module, StringRef symbol) {
  llvm::GlobalAlias::create(symbol, module.getNamedValue(kModuleSymbol));
  llvm::Constant *marker = module.getOrInsertGlobal(
      "txRuntimeHasAbiVersion" + std::to_string(TX_ABI_VERSION),
      llvm::Type::getInt8Ty(module.getContext()));
  llvm::appendToUsed(module, new llvm::GlobalVariable(
                                 module, marker->getType(), /*isConstant=*/true,
                                 llvm::GlobalValue::InternalLinkage, marker,
                                 "txRequiredAbi"));
}

static llvm::Expected<ObjectFiles>
emitObjects(llvm::Module &module, MachineBuilder builder, Target target) {
  builder.setRelocationModel(llvm::Reloc::PIC_);
  builder.setCodeModel(llvm::CodeModel::Small);
  auto machine = builder.createTargetMachine();
  if (!machine)
    return machine.takeError();
  module.setDataLayout((*machine)->createDataLayout());
  module.setTargetTriple((*machine)->getTargetTriple());
  optimize(module, **machine,
           target == Target::CudaEmulated ? llvm::OptimizationLevel::O1
                                          : llvm::OptimizationLevel::O2);

  ObjectFiles objects;
  auto add = [&](auto object) {
    if (object)
      objects.push_back((*object)->getBuffer().str());
    return object.takeError();
  };
  if (std::unique_ptr<llvm::Module> part = splitUnoptimized(module)) {
    builder.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
    if (llvm::Error error =
            add(llvm::orc::ConcurrentIRCompiler(builder)(*part)))
      return error;
  }
  if (llvm::Error error = add(llvm::orc::SimpleCompiler(**machine)(module)))
    return error;
  return objects;
}

FailureOr<ObjectFiles> tx::compileToObjects(ModuleOp module,
                                            const LoweringOptions &lowering,
                                            const CodeOptions &code) {
  llvm::Expected<MachineBuilder> machine = describeMachine(code.cpu);
  if (!machine)
    return emitError(UnknownLoc::get(module.getContext()),
                     toString(machine.takeError()));

  OwningOpRef<ModuleOp> lowered = module.clone();
  PassManager pm(module.getContext());
  LoweringOptions options = lowering;
  if (options.tunedCpu.empty())
    options.tunedCpu = code.cpu;
  buildLoweringPipeline(pm, options);
  if (failed(pm.run(*lowered)))
    return failure();

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(*lowered, context);
  if (!translated)
    return emitError(module.getLoc(), "cannot translate to LLVM IR");
  if (!code.librarySymbol.empty())
    prepareLibrary(*translated, code.librarySymbol);
  llvm::Expected<ObjectFiles> objects =
      emitObjects(*translated, *machine, lowering.target);
  if (!objects)
    return emitError(module.getLoc(), toString(objects.takeError()));
  return std::move(*objects);
}
