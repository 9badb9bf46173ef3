//===- LapackRanks.h - Ranks of large matrices on the CPU -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_LAPACKRANKS_H
#define TENSORX_RUNTIME_CPU_LAPACKRANKS_H

#include "cpu/HostRanks.h"

namespace tensorx::runtime {

/// LAPACK reduces each matrix, or with `findsSpectrum` finds all its values.
void computeRanksByLapack(HostRanks &ranks, bool findsSpectrum);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CPU_LAPACKRANKS_H
