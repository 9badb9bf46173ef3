//===- MatrixRank.h - matrix_rank on a GPU --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_MATRIXRANK_H
#define TENSORX_RUNTIME_CUDA_MATRIXRANK_H

#include "core/RankProblem.h"

namespace tensorx::runtime {

void computeRanksOnDevice(TxContext &context, const RankProblem &problem,
                          bool usesFullSolver, const char *location);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_MATRIXRANK_H
