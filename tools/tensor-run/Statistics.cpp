//===- Statistics.cpp - What --statistics prints --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Statistics.h"

#include "api/Context.h"
#include "emulator/Emulator.h"

using namespace mlir;
namespace emulator = tensorx::runtime::emulator;

void tx::startStatistics(TxContext &context) {
  context.schedules.counts.emplace();
  if (context.options.target == TxTargetCudaEmulated)
    emulator::startCountingTraffic();
}

std::string tx::finishStatistics(const TxContext &context) {
  std::string text;
  auto add = [&](const std::string &name, int64_t count) {
    text += name + ": " + std::to_string(count) + "\n";
  };
  const TxStatistics &statistics = context.statistics;
  add("kernels", statistics.kernels);
  add("threaded kernels", statistics.threadedKernels);
  add("scratch allocations", statistics.scratchAllocations);
  add("peak scratch bytes", statistics.peakScratchBytes);
  add("transfers", statistics.transfers);
  add("transferred bytes", statistics.transferredBytes);
  add("solver calls", statistics.solverCalls);
  for (const auto &[name, count] : *context.schedules.counts)
    add("kernels of " + name, count);
  if (context.device)
    for (const auto &[name, count] : context.device->countLaunchesByKernel())
      add("launches of " + name, count);
  if (context.options.target == TxTargetCudaEmulated)
    for (auto [name, count] : emulator::stopCountingTraffic())
      add(name, count);
  return text;
}
