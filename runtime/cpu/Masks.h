//===- Masks.h - Counts and scans masks on the host -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_MASKS_H
#define TENSORX_RUNTIME_CPU_MASKS_H

#include "core/CallState.h"
#include "core/MaskScan.h"
#include "cpu/ThreadPool.h"

namespace tensorx::runtime {

int64_t countOnHost(CallState &call, ThreadPool &threads, const MaskScan &scan);
void scanOnHost(CallState &call, ThreadPool &threads, const MaskScan &scan);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CPU_MASKS_H
