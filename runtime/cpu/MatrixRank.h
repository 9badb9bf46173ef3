//===- MatrixRank.h - matrix_rank on the CPU ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_MATRIXRANK_H
#define TENSORX_RUNTIME_CPU_MATRIXRANK_H

#include "core/CallState.h"
#include "core/RankProblem.h"
#include "cpu/ThreadPool.h"

namespace tensorx::runtime {

void computeRanksOnHost(CallState &call, ThreadPool &threads,
                        const RankProblem &problem, bool usesFullSolver);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CPU_MATRIXRANK_H
