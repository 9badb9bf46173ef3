//===- RankKernels.cpp - The kernels around cuSOLVER ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/RankKernels.h"

namespace tensorx::runtime {

TX_KERNEL(findLargestEntries, RankTable) {
  const RankProblem &problem = table.problem;
  int64_t entries = problem.getNumEntries();
  forEachInGrid(problem.numMatrices * entries, [&](int64_t position) {
    int64_t matrix = position / entries, entry = position % entries;
    atomicMax(table.largest + matrix * 8,
              getMagnitudeBits(readEntry<GlobalMemory>(
                  problem, getMatrixAddress(problem, matrix),
                  entry / problem.columns, entry % problem.columns)));
  });
}

TX_KERNEL(packMatrices, RankTable) {
  const RankProblem &problem = table.problem;
  int64_t entries = problem.getNumEntries();
  forEachInGrid(table.numPacked * entries, [&](int64_t position) {
    int64_t slot = position / entries, entry = position % entries;
    int64_t matrix = table.firstMatrix + slot;
    packEntry<GlobalMemory>(
        problem, getMatrixAddress(problem, matrix), entry % problem.rows,
        entry / problem.rows,
        *GlobalMemory::at<uint64_t>(table.largest + matrix * 8),
        table.packed + slot * problem.getPackedSize() * 8);
  });
}

TX_KERNEL(countRanks, RankTable) {
  forEachInGrid(table.problem.numResults, [&](int64_t result) {
    countRank<GlobalMemory>(table.problem, result, table.spectra,
                            table.largest);
  });
}

#ifndef __NVPTX__
static const TxEmulatedKernel kEmulated[] = {
    TX_EMULATED(findLargestEntries, RankTable),
    TX_EMULATED(packMatrices, RankTable),
    TX_EMULATED(countRanks, RankTable),
    {}};
const KernelModule kRankKernels = {
#include "RankKernels.ptx.inc"
    , kEmulated};
#endif

} // namespace tensorx::runtime
