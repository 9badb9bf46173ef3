//===- MatrixRank.h - matrix_rank on cuSOLVER -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_MATRIXRANK_H
#define TENSORX_RUNTIME_CUDA_MATRIXRANK_H

#include "core/RankProblem.h"

namespace tensorx::runtime {

/// Waits for the stream, to read the solver's `info` and to find NaN.
void computeRanksOnDevice(TxContext &context, const RankProblem &problem);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_MATRIXRANK_H
