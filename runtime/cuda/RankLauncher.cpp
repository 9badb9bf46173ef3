//===- RankLauncher.cpp - Launches the kernels of one matrix_rank ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/RankLauncher.h"

#include "cuda/MatrixRank.h"

#include <algorithm>

using namespace tensorx;
using namespace tensorx::runtime;

static constexpr int64_t kMaxBlocks = 8192;

RankLauncher::RankLauncher(TxContext &context, const RankProblem &problem,
                           const char *location)
    : context(context), device(context.getDevice()), problem(problem),
      kind(getNumberKind(problem)) {
  table.problem = problem;
  table.numMatrices = problem.numMatrices;
  table.source.rows = problem.rows;
  table.status = reinterpret_cast<uint64_t>(device.getKernelStatus());
  std::string prefix;
  for (const char *letter = location; *letter; ++letter)
    prefix.append(*letter == '{' ? 2 : 1, *letter);
  auto keep = [&](const std::string &problem) {
    return reinterpret_cast<uint64_t>(
        device.keepMessage(prefix + ": error: " + problem));
  };
  table.messages = {keep(describeNonFinite("{0}", /*isNaN=*/false)),
                    keep(describeNonFinite("{0}", /*isNaN=*/true)),
                    keep(describeNonFiniteBand("{0}"))};
}

void RankLauncher::launch(const char *kernel, const Launch &shape) {
  context.launch(kRankKernels[int(kind)], kernel, shape, &table);
}

int64_t RankLauncher::getMaxThreads(const char *kernel) {
  int64_t most =
      device.getMaxThreads(context.getImage(kRankKernels[int(kind)]), kernel);
  return int64_t(1) << (63 - __builtin_clzll(most));
}

bool RankLauncher::attempt(const std::function<void()> &work) {
  DeviceArray word(context, 1, sizeof(TxKernelStatus));
  device.zero(word.get(), sizeof(TxKernelStatus));
  RankTable before = table;
  table.status = word.getAddress();
  work();
  table = before;
  TxKernelStatus recorded = {};
  device.download(&recorded, word.get(), sizeof(recorded));
  return !recorded.message;
}

void RankLauncher::launchOnEach(const char *kernel, int64_t blocks,
                                int64_t threads, int64_t sharedBytes) {
  table.blocksPerMatrix = static_cast<int>(blocks);
  launch(kernel, {table.numMatrices * blocks, threads, sharedBytes});
}

void RankLauncher::launchFor(const char *kernel, int64_t count) {
  constexpr int64_t kThreads = 128;
  launch(kernel, {std::min((count - 1) / kThreads + 1, kMaxBlocks), kThreads});
}

void RankLauncher::launchOnEntries(const char *kernel) {
  constexpr int64_t kEntriesPerBlock = 2048;
  int64_t entries = table.source.rows * problem.columns;
  launchOnEach(kernel,
               std::min((entries - 1) / kEntriesPerBlock + 1, kMaxBlocks),
               entries <= kEntriesPerBlock / 8 ? kWarpSize : 256);
}

void RankLauncher::forEachChunk(int64_t size,
                                const std::function<void()> &work) {
  size =
      std::clamp<int64_t>(size, 1, std::min(problem.numMatrices, kMaxBlocks));
  DeviceArray largest(context, size, sizeof(uint64_t));
  table.largest = {largest.getAddress()};
  for (int64_t first = 0; first < problem.numMatrices; first += size) {
    table.firstMatrix = first;
    table.numMatrices = std::min(size, problem.numMatrices - first);
    table.source = {0, problem.rows, 0, false};
    device.zero(largest.get(), size * sizeof(uint64_t));
    launchOnEntries("findLargest");
    work();
  }
}

void RankLauncher::pack(const PackedMatrices &dest) {
  table.dest = dest;
  launchOnEntries("pack");
}

void RankLauncher::countRanks() {
  launchFor("countRanks", table.numMatrices * problem.resultsPerMatrix);
}

void runtime::computeRanksOnDevice(TxContext &context,
                                   const RankProblem &problem,
                                   bool usesFullSolver, const char *location) {
  constexpr int64_t kMaxSide = int64_t(1) << 30, kMaxEntries = int64_t(1) << 44;
  if (problem.rows > kMaxSide || problem.getNumEntries() > kMaxEntries)
    fail(TxErrorArgument, "a matrix of ", problem.rows, "x", problem.columns,
         " is past the limit of a GPU: 2^30 rows or columns, and 2^44 entries");
  RankLauncher launcher(context, problem, location);
  if (problem.numMatrices == 0)
    launcher.launchFor("countRanks", problem.numResults);
  else if (usesFullSolver)
    computeRanksBySolver(launcher);
  else
    computeRanksByReduction(launcher);
}
