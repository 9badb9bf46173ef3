//===- RankKernels.h - The kernels around cuSOLVER ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_RANKKERNELS_H
#define TENSORX_RUNTIME_CUDA_RANKKERNELS_H

#include "core/RankSteps.h"
#include "cuda/Kernel.h"

namespace tensorx::runtime {

struct RankTable {
  RankProblem problem;
  /// Device arrays, as countRank and packEntry describe them.
  uint64_t largest, spectra, packed;
  /// The matrices that are packed.
  int64_t firstMatrix, numPacked;
};

extern const KernelModule kRankKernels;

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_RANKKERNELS_H
