//===- RankByLapack.h - Ranks of large matrices on the CPU ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_RANKBYLAPACK_H
#define TENSORX_RUNTIME_CPU_RANKBYLAPACK_H

#include "core/RankProblem.h"

namespace tensorx::runtime {

/// Writes the ranks of one finite matrix, whose largest magnitude is `largest`.
/// LAPACK reduces it, or with `usesFullSolver` finds its whole spectrum.
/// Returns false if LAPACK leaves numbers that are not finite.
bool computeRanksByLapack(const RankProblem &problem, int64_t matrix,
                          uint64_t largest, bool usesFullSolver);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CPU_RANKBYLAPACK_H
