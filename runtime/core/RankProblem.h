//===- RankProblem.h - Describes one call of matrix_rank ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_RANKPROBLEM_H
#define TENSORX_RUNTIME_CORE_RANKPROBLEM_H

#include "core/Householder.h"
#include "tensorx/RuntimeSupport.h"

#include <string>

namespace tensorx::runtime {

/// The tolerances and the batch must broadcast to the shape of `result`.
RankProblem makeRankProblem(const DLTensor &input, const DLTensor *atol,
                            const DLTensor *rtol, const DLTensor &result,
                            int64_t flags);

std::string describeNonFinite(const std::string &matrix, bool isNaN);
/// For a finite matrix that a reduction or a solver has left not finite.
std::string describeNonFiniteBand(const std::string &matrix);
/// Throws unless the largest magnitude of a matrix is finite. Solvers must
/// never see such a one: they may loop, exit, or return finite nonsense.
void requireFinite(uint64_t largestBits, int64_t matrix);

/// The type that a reduction computes in. LAPACK calls them s, d, c and z.
enum class NumberKind : uint8_t { Float, Double, ComplexFloat, ComplexDouble };

inline NumberKind getNumberKind(const RankProblem &problem) {
  return NumberKind(problem.isComplex * 2 + problem.needsDouble);
}
inline bool isDouble(NumberKind kind) { return int(kind) % 2 != 0; }
inline bool isComplex(NumberKind kind) { return int(kind) / 2 != 0; }
inline int64_t getRealBytes(NumberKind kind) { return isDouble(kind) ? 8 : 4; }
inline int64_t getBytes(NumberKind kind) {
  return getRealBytes(kind) * (isComplex(kind) ? 2 : 1);
}

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_RANKPROBLEM_H
