//===- MatrixRank.h - matrix_rank on a GPU --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_MATRIXRANK_H
#define TENSORX_RUNTIME_CUDA_MATRIXRANK_H

#include "core/RankProblem.h"
#include "cuda/OwnKernels.h"

namespace tensorx::runtime {

void computeRanksOnDevice(const OwnKernels &kernels, const RankProblem &problem,
                          bool usesFullSolver, const char *location);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_MATRIXRANK_H
