//===- tensor-run.cpp - Compiles a function and runs it -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "tensorx/Dialect/Tx/Transforms/Passes.h"
#include "tensorx/Execution/CompiledModule.h"
#include "tensorx/Execution/Literal.h"
#include "tensorx/Execution/Npy.h"
#include "tensorx/InitAll.h"
#include "tensorx/Reference/Interpreter.h"
#include "tensorx/Support/Tool.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

#include <fstream>

using namespace mlir;
using namespace mlir::tx;
namespace cl = llvm::cl;

namespace {
enum class RunTarget : uint8_t { Cpu, Cuda, CudaEmulated, Reference };

struct Flags {
  cl::OptionCategory category{"tensor-run options"};
  cl::opt<std::string> path{cl::Positional, cl::Required,
                            cl::desc("<file.mlir>"), cl::cat(category)};
  cl::opt<std::string> entry{"entry",
                             cl::desc("The function to run (default: main)"),
                             cl::init("main"), cl::cat(category)};
  cl::opt<RunTarget> target{
      "target", cl::desc("Where to run"), cl::init(RunTarget::Cpu),
      cl::values(
          clEnumValN(RunTarget::Cpu, "cpu", "The CPU (default)"),
          clEnumValN(RunTarget::Cuda, "cuda", "An NVIDIA GPU"),
          clEnumValN(RunTarget::CudaEmulated, "cuda-emulated",
                     "The GPU lowering, executed on the host"),
          clEnumValN(RunTarget::Reference, "reference", "A naive interpreter")),
      cl::cat(category)};
  cl::list<std::string> inputs{
      "input",
      cl::desc(
          "The next argument: a .npy file, a scalar or a dense<...> literal"),
      cl::cat(category)};
  cl::list<std::string> outputs{
      "output",
      cl::desc("The .npy file for the next result; the rest are printed"),
      cl::cat(category)};
  cl::opt<std::string> chip{
      "chip", cl::desc("The oldest GPU to compile for (default: sm_80)"),
      cl::init(LoweringOptions().chip), cl::cat(category)};
  cl::opt<unsigned> threads{
      "max-threads", cl::desc("The most CPU threads (default: all cores)"),
      cl::cat(category)};
  cl::opt<bool> simplify{"simplify",
                         cl::desc("Canonicalize and fuse (default: true)"),
                         cl::init(true), cl::cat(category)};
  cl::opt<bool> statistics{
      "statistics",
      cl::desc("Print the kernels, allocations and solver calls of the run"),
      cl::cat(category)};
};
} // namespace

/// Finds the entry, and hides the other functions: they need not be compilable.
static llvm::Expected<func::FuncOp> selectEntry(ModuleOp module,
                                                const Flags &flags) {
  func::FuncOp entry;
  std::string names;
  for (auto function : module.getOps<func::FuncOp>()) {
    function.setPrivate();
    names += " @" + function.getName().str();
    if (function.getName() == flags.entry)
      entry = function;
  }
  if (!entry || entry.isExternal())
    return makeError(flags.path, " does not define @", flags.entry,
                     names.empty() ? "" : "; choose an --entry from", names);
  entry.setPublic();
  if (flags.inputs.size() != entry.getNumArguments())
    return makeError("@", flags.entry, " takes ", entry.getNumArguments(),
                     " arguments, but got ", flags.inputs.size(), " --input");
  if (flags.outputs.size() > entry.getNumResults())
    return makeError("@", flags.entry, " has ", entry.getNumResults(),
                     " results, but got ", flags.outputs.size(), " --output");
  return entry;
}

static llvm::Expected<Array> readInput(StringRef text, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  bool isLiteral =
      text.ltrim().starts_with("dense<") ||
      (!text.ends_with_insensitive(".npy") && !text.contains('/') &&
       (!llvm::sys::fs::exists(text) || llvm::all_of(text, llvm::isDigit)) &&
       (!tensor || tensor.getRank() == 0 ||
        llvm::none_of(text, llvm::isAlpha)));
  if (isLiteral)
    return parseLiteral(text, type);
  std::ifstream file(text.str(), std::ios::binary);
  if (!file)
    return makeError("cannot be opened: ", llvm::errnoAsErrorCode().message());
  if (llvm::sys::fs::is_directory(text))
    return makeError("is a directory");
  return readNpy(file, type);
}

static llvm::Expected<SmallVector<Array>> readInputs(func::FuncOp entry,
                                                     const Flags &flags) {
  constexpr size_t kMaxShown = 200;
  SmallVector<Array> arguments;
  for (auto [position, text, type] :
       llvm::enumerate(flags.inputs, entry.getArgumentTypes()))
    if (llvm::Error error =
            readInput(text, type).moveInto(arguments.emplace_back()))
      return makeError("argument ", position, " of @", flags.entry, ": '",
                       StringRef(text).take_front(kMaxShown), "' ",
                       toString(std::move(error)));
  return arguments;
}

static void printStatistics(const TxStatistics &statistics) {
  llvm::errs() << "kernels: " << statistics.kernels
               << "\nthreaded kernels: " << statistics.threadedKernels
               << "\nscratch allocations: " << statistics.scratchAllocations
               << "\npeak scratch bytes: " << statistics.peakScratchBytes
               << "\ntransfers: " << statistics.transfers
               << "\ntransferred bytes: " << statistics.transferredBytes
               << "\nsolver calls: " << statistics.solverCalls << '\n';
}

static llvm::Expected<SmallVector<Array>>
runCompiled(const CompiledModule &compiled, func::FuncOp entry,
            ArrayRef<Array> arguments, const Flags &flags) {
  const TxFunction *function = compiled.getFunction(entry.getName());
  TxContextOptions options = {};
  options.abiVersion = TX_ABI_VERSION;
  options.target = function->target;
  options.maxThreads =
      static_cast<int32_t>(std::min(flags.threads.getValue(), 1024U));
  TxContext *created = nullptr;
  if (txContextCreate(&options, &created) != TxSuccess)
    return makeError("out of host memory");
  std::unique_ptr<TxContext, void (*)(TxContext *)> context(created,
                                                            txContextDestroy);
  auto results = callWithArrays(context.get(), *function,
                                entry.getFunctionType(), arguments);
  if (flags.statistics)
    printStatistics(txContextStatistics(context.get()));
  return results;
}

static llvm::Error emitResults(ArrayRef<Array> results, const Flags &flags) {
  if (llvm::Error error =
          writeFiles(flags.outputs, [&](size_t position, raw_ostream &file) {
            writeNpy(file, results[position]);
          }))
    return error;
  for (const Array &result : results.drop_front(flags.outputs.size())) {
    printLiteral(llvm::outs(), result);
    llvm::outs() << '\n';
  }
  return llvm::Error::success();
}

/// Returns the exit status.
static int run(ModuleOp module, const Flags &flags) {
  llvm::Expected<func::FuncOp> entry = selectEntry(module, flags);
  if (!entry)
    return reportError(entry.takeError());
  if (failed(verifyChip(flags.chip, UnknownLoc::get(module.getContext()))) ||
      failed(verifyCompilable(module)))
    return 1;
  llvm::Expected<SmallVector<Array>> arguments = readInputs(*entry, flags);
  if (!arguments)
    return reportError(arguments.takeError());

  std::unique_ptr<CompiledModule> compiled;
  if (flags.target != RunTarget::Reference) {
    Target target = flags.target == RunTarget::Cpu    ? Target::Cpu
                    : flags.target == RunTarget::Cuda ? Target::Cuda
                                                      : Target::CudaEmulated;
    compiled = CompiledModule::compile(
        module, {target, flags.chip, "", flags.simplify});
    if (!compiled)
      return 1;
  }
  auto results = compiled ? runCompiled(*compiled, *entry, *arguments, flags)
                          : reference::interpret(*entry, *arguments);
  if (llvm::Error error =
          results ? emitResults(*results, flags) : results.takeError())
    return reportError(std::move(error));
  return 0;
}

int main(int argc, char **argv) {
  llvm::InitLLVM process(argc, argv);
  installErrorHandlers();
  Flags flags;
  cl::HideUnrelatedOptions(flags.category);
  if (llvm::Error error =
          parseCommandLine(argc, argv, "Compiles a function and runs it\n"))
    return reportError(std::move(error));
  auto source = openSource(flags.path);
  if (!source)
    return reportError(source.takeError());

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(*source), SMLoc());
  SourceMgrDiagnosticHandler diagnostics(*sources, &context);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  return module ? run(*module, flags) : 1;
}
