//===- RankProblem.h - A matrix_rank call, ready for its steps ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_RANKPROBLEM_H
#define TENSORX_RUNTIME_CORE_RANKPROBLEM_H

#include "core/RankSteps.h"
#include "tensorx/RuntimeSupport.h"

namespace tensorx::runtime {

/// The tolerances and the batch must broadcast to the shape of `result`.
RankProblem makeRankProblem(const DLTensor &input, const DLTensor *atol,
                            const DLTensor *rtol, const DLTensor &result,
                            int64_t flags);

/// Throws for the first matrix whose largest magnitude is not finite. Solvers
/// must never see one: they may loop, exit, or return finite nonsense.
void requireFinite(const uint64_t *largestBits, int64_t numMatrices);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_RANKPROBLEM_H
