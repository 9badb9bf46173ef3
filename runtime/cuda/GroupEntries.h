//===- GroupEntries.h - Sorts entries by their keys -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_GROUPENTRIES_H
#define TENSORX_RUNTIME_CUDA_GROUPENTRIES_H

#include "cuda/OwnKernels.h"

namespace tensorx::runtime {

/// Does what txGroupEntries describes, and gives the sorted half.
void *groupEntries(const OwnKernels &kernels, void *entries, int64_t count,
                   int64_t numKeys, void *groups);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_GROUPENTRIES_H
