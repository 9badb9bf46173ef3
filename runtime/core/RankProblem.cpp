//===- RankProblem.cpp - Describes one call of matrix_rank ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "core/RankProblem.h"

#include "core/Error.h"
#include "core/Layout.h"

#include <cfloat>
#include <tuple>

using namespace tensorx;
using namespace tensorx::runtime;

static_assert(kMaxBatchRank >= TX_MAX_RANK);

/// Up to this side, the default tolerance is within the error of f32.
static constexpr int64_t kMaxSideNeedingDouble = 8;

/// Leaves out single trips, and merges what it can, to save divisions.
static void extend(Walk &walk, int64_t size, int64_t stride) {
  if (size == 1)
    return;
  if (walk.rank > 0 && walk.strides[walk.rank - 1] == stride * size)
    size *= walk.sizes[--walk.rank];
  walk.sizes[walk.rank] = size;
  walk.strides[walk.rank++] = stride;
}

/// The extent and the stride in bytes of `tensor`, broadcast to `rank`.
static std::pair<int64_t, int64_t> getDimension(const DLTensor &tensor, int dim,
                                                int rank) {
  int own = dim - (rank - tensor.ndim);
  if (own < 0 || tensor.shape[own] <= 1 || countElements(tensor) == 0)
    return {1, 0};
  return {tensor.shape[own], tensor.strides[own] * getElementBytes(tensor)};
}

/// Walks `tensor` over the results: first over the dimensions that `batch` has,
/// and then over those along which it is broadcast.
static RealTensor describe(const DLTensor *tensor, const DLTensor &batch,
                           const DLTensor &result) {
  if (!tensor)
    return {};
  RealTensor described = {reinterpret_cast<uint64_t>(tensor->data),
                          getElementBytes(*tensor) ==
                              (tensor->dtype.code == kDLComplex ? 16 : 8),
                          {}};
  for (bool isBroadcast : {false, true})
    for (int dim = 0; dim < result.ndim; ++dim)
      if ((getDimension(batch, dim, result.ndim).first == 1) == isBroadcast)
        extend(described.walk, result.shape[dim],
               getDimension(*tensor, dim, result.ndim).second);
  return described;
}

RankProblem runtime::makeRankProblem(const DLTensor &input,
                                     const DLTensor *atol, const DLTensor *rtol,
                                     const DLTensor &result, int64_t flags) {
  DLTensor batch = input;
  batch.ndim -= 2;
  RankProblem problem = {};
  problem.numResults = countElements(result);
  problem.resultAddress = reinterpret_cast<uint64_t>(result.data);
  if (problem.numResults == 0)
    return problem;
  if (countElements(input) == 0) {
    problem.result = describe(&result, result, result).walk;
    return problem;
  }

  problem.result = describe(&result, batch, result).walk;
  problem.input = describe(&batch, batch, batch);
  problem.numMatrices = countElements(batch);
  problem.resultsPerMatrix = problem.numResults / problem.numMatrices;
  problem.isComplex = input.dtype.code == kDLComplex;
  problem.isHermitian = (flags & TxRankHermitian) != 0;
  auto rows = getDimension(input, batch.ndim, input.ndim);
  auto columns = getDimension(input, batch.ndim + 1, input.ndim);
  // Of a square matrix and its transpose, take the one with close-knit columns.
  if (rows.first < columns.first ||
      (rows.first == columns.first && !problem.isHermitian &&
       std::abs(rows.second) > std::abs(columns.second)))
    std::swap(rows, columns);
  std::tie(problem.rows, problem.rowStride) = rows;
  std::tie(problem.columns, problem.columnStride) = columns;

  problem.atol = describe(atol, batch, result);
  problem.rtol = describe(rtol, batch, result);
  if ((flags & TxRankAbsolute) == 0)
    problem.defaultRtol = (problem.input.isDouble ? DBL_EPSILON : FLT_EPSILON) *
                          static_cast<double>(problem.rows);
  // A tolerance that the caller chose may lie below the error of f32.
  problem.needsDouble = problem.input.isDouble || atol || rtol ||
                        problem.rows <= kMaxSideNeedingDouble;
  return problem;
}

std::string runtime::describeNonFinite(const std::string &matrix, bool isNaN) {
  return "matrix_rank: matrix " + matrix + " has " +
         (isNaN ? "a NaN" : "an infinite") +
         " entry, but its entries must be finite (C5)";
}

std::string runtime::describeNonFiniteBand(const std::string &matrix) {
  return "matrix_rank: matrix " + matrix +
         " is finite, but solving it gave a NaN or an infinity";
}

void runtime::requireFinite(uint64_t largestBits, int64_t matrix) {
  if (largestBits >= kInfinityBits)
    fail(TxErrorConstraint, describeNonFinite(std::to_string(matrix),
                                              largestBits != kInfinityBits));
}
