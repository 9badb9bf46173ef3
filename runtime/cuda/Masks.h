//===- Masks.h - Counts and scans masks on the device -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_MASKS_H
#define TENSORX_RUNTIME_CUDA_MASKS_H

#include "core/MaskScan.h"
#include "cuda/OwnKernels.h"

namespace tensorx::runtime {

/// Waits for the count.
int64_t countOnDevice(const OwnKernels &kernels, const MaskScan &scan);
void scanOnDevice(const OwnKernels &kernels, const MaskScan &scan);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_MASKS_H
