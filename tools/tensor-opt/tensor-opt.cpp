//===- tensor-opt.cpp - The optimizer driver ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tools.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "tensorx/Codegen/Passes.h"
#include "tensorx/InitAll.h"
#include "tensorx/Support/Tool.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
namespace cl = llvm::cl;

/// The options that `--help` shows. One pass stands for the list of them all.
static constexpr StringRef kShownOptions[] = {
    "allow-unregistered-dialect",
    "canonicalize",
    "dump-pass-pipeline",
    "emit-bytecode",
    "list-passes",
    "list-schedules",
    "list-thresholds",
    "load-dialect-plugin",
    "load-pass-plugin",
    "mlir-disable-threading",
    "mlir-elide-elementsattrs-if-larger",
    "mlir-pass-pipeline-crash-reproducer",
    "mlir-pass-statistics",
    "mlir-print-debuginfo",
    "mlir-print-ir-after",
    "mlir-print-ir-after-all",
    "mlir-print-ir-after-change",
    "mlir-print-ir-after-failure",
    "mlir-print-ir-before",
    "mlir-print-ir-before-all",
    "mlir-timing",
    "o",
    "pass-pipeline",
    "remarks-filter",
    "run-reproducer",
    "show-dialects",
    "split-input-file",
    "verify-diagnostics",
    "verify-each",
    "verify-roundtrip"};

namespace {
/// Upstream writes a reproducer after the passes, so that it holds their output
/// and cannot be replayed. This writes it before the first.
class ReproducerWriter : public PassInstrumentation {
public:
  ReproducerWriter(PassManager &pm, StringRef path) : pm(pm), path(path) {}

  void runBeforePass(Pass *, Operation *root) override {
    if (!path.empty())
      makeReproducer(pm.getOpAnchorName(), pm.getPasses(), root,
                     std::exchange(path, {}));
  }

private:
  PassManager &pm;
  std::string path;
};

struct Config : MlirOptMainConfig {
  void leaveReproducerToUs() { generateReproducerFileFlag.clear(); }
};
} // namespace

int tensorx::tools::tensorOpt(int argc, char **argv) {
  llvm::InitLLVM process(argc, argv);
  tx::installErrorHandlers();

  DialectRegistry registry;
  tx::registerDialects(registry);
  tx::registerPasses();
  registerTransformsPasses();
  memref::registerResolveRankedShapeTypeResultDimsPass();
  bufferization::registerBufferizationPipelines();
  // The upstream passes of our pipelines, so that a dumped one can be run
  // again.
  bufferization::registerBufferDeallocationSimplificationPass();
  bufferization::registerLowerDeallocationsPass();
  bufferization::registerOptimizeAllocationLivenessPass();
  bufferization::registerOwnershipBasedBufferDeallocationPass();
  memref::registerExpandReallocPass();
  registerPass([] { return createLowerAffinePass(); });
  registerPass([] { return createConvertComplexToStandardPass(); });

  cl::opt<std::string> inputPath(cl::Positional, cl::desc("<input file>"),
                                 cl::init("-"));
  cl::opt<std::string> outputPath("o", cl::desc("Output file"),
                                  cl::value_desc("filename"), cl::init("-"));
  cl::opt<bool> listsSchedules(
      "list-schedules", cl::desc("Print each schedule, and when it is chosen"));
  cl::opt<bool> listsThresholds("list-thresholds",
                                cl::desc("Print the tuning table"));
  std::string overview =
      registerCLIOptions("TensorX optimizer driver\n", registry);
  tx::hideOptions(kShownOptions);
  if (llvm::Error error = tx::parseCommandLine(argc, argv, overview))
    return tx::reportError(std::move(error));

  if (listsSchedules)
    tx::listSchedules(llvm::outs());
  if (listsThresholds)
    tx::listThresholds(llvm::outs());
  if (listsSchedules || listsThresholds)
    return 0;

  Config config = {MlirOptMainConfig::createFromCLOptions()};
  config.setPassPipelineSetupFn(
      [&config, original = config](PassManager &pm) -> LogicalResult {
        // Upstream names a wrong pass option, but does not call it an error.

        if (failed(original.setupPassPipeline(pm)))
          return emitError(UnknownLoc::get(pm.getContext()),
                           "invalid pass pipeline: see --help");
        if (!pm.empty() && !original.getReproducerFilename().empty()) {
          config.leaveReproducerToUs();
          pm.addInstrumentation(std::make_unique<ReproducerWriter>(
              pm, original.getReproducerFilename()));
        }
        return success();
      });
  bool needsInput = !config.shouldShowDialects() && !config.shouldListPasses();
  auto input = needsInput ? tx::openSource(inputPath)
                          : llvm::MemoryBuffer::getMemBuffer("");
  if (!input)
    return tx::reportError(input.takeError());
  // Upstream would empty an existing output file even if the passes fail.
  std::string output;
  llvm::raw_string_ostream stream(output);
  bool isStandardOutput = outputPath == "-";
  if (failed(MlirOptMain(
          isStandardOutput ? static_cast<raw_ostream &>(llvm::outs()) : stream,
          std::move(*input), registry, config)))
    return 1;
  if (isStandardOutput)
    return 0;
  if (llvm::Error error = tx::writeFiles(
          {outputPath}, [&](size_t, raw_ostream &file) { file << output; }))
    return tx::reportError(std::move(error));
  return 0;
}
