//===- Launcher.h - Kernels and their launches ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_TXPLANTOGPU_LAUNCHER_H
#define TENSORX_LIB_CONVERSION_TXPLANTOGPU_LAUNCHER_H

#include "Common/ArgumentTable.h"
#include "Common/HostModule.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tx {

struct Chip {
  StringLiteral name;
  int capability;
  /// The oldest PTX that has the chip, and parameters of 32 KiB.
  StringLiteral ptxFeature;
};

/// One thread's place among those that work on a job.
struct Share {
  Index thread, numThreads;
};

class Launcher {
public:
  static constexpr int64_t kThreadsPerBlock = 256;

  using KernelBody = function_ref<void(Job &, const Share &)>;

  Launcher(ModuleOp module, const Chip &chip)
      : b(module.getLoc(), module.getContext()), host(module), chip(chip) {}

  /// Runs `jobs` in one launch, or a few if they exceed the parameter limit.
  /// Each job gets about one thread for each `pointsPerThread` of its points.
  void launch(StringRef name, ArrayRef<Job> jobs, int64_t pointsPerThread,
              KernelBody emitBody);

  ImplicitLocOpBuilder b;
  HostModule host;
  const Chip &chip;

private:
  gpu::GPUFuncOp createKernel(StringRef name, const ArgumentTable &table,
                              KernelBody emitBody);
  Index findJob(const ArgumentTable &table, Value words, const Index &block);
  void insertKernel(Operation *kernel);

  gpu::GPUModuleOp module;
  std::optional<SymbolTable> symbols;
  SmallVector<Operation *> kernels;
};

void lowerOnDevice(Launcher &launcher, txplan::AssembleOp op);
void lowerOnDevice(Launcher &launcher, txplan::ScatterOp op);

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_TXPLANTOGPU_LAUNCHER_H
