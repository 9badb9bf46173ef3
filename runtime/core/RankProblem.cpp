//===- RankProblem.cpp - A matrix_rank call, ready for its steps ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "core/RankProblem.h"

#include "core/Error.h"
#include "core/Layout.h"

#include <cfloat>

using namespace tensorx;
using namespace tensorx::runtime;

static_assert(kMaxBatchRank >= TX_MAX_RANK);

/// Walks `tensor` over the positions of `shape`, which it broadcasts to.
static Walk broadcast(const DLTensor &tensor, const DLTensor &shape,
                      int64_t unit) {
  Walk walk = {};
  walk.rank = shape.ndim;
  for (int dim = 0; dim < shape.ndim; ++dim) {
    int own = dim - (shape.ndim - tensor.ndim);
    walk.sizes[dim] = shape.shape[dim];
    if (own >= 0 && tensor.shape[own] > 1 && countElements(tensor) > 0)
      walk.strides[dim] = tensor.strides[own] * unit;
  }
  return walk;
}

static RealTensor describeReals(const DLTensor *tensor, const DLTensor &shape) {
  if (!tensor)
    return {};
  int64_t bytes = getElementBytes(*tensor);
  return {reinterpret_cast<uint64_t>(tensor->data),
          bytes == (tensor->dtype.code == kDLComplex ? 16 : 8),
          broadcast(*tensor, shape, bytes)};
}

RankProblem runtime::makeRankProblem(const DLTensor &input,
                                     const DLTensor *atol, const DLTensor *rtol,
                                     const DLTensor &result, int64_t flags) {
  RankProblem problem = {};
  problem.numResults = countElements(result);
  problem.resultAddress = reinterpret_cast<uint64_t>(result.data);
  problem.result = broadcast(result, result, sizeof(int64_t));
  if (countElements(input) == 0)
    return problem;

  DLTensor batch = input;
  batch.ndim -= 2;
  problem.input = describeReals(&batch, batch);
  problem.numMatrices = countElements(batch);
  problem.isComplex = input.dtype.code == kDLComplex;
  problem.isHermitian = (flags & TxRankHermitian) != 0;
  int rowDim = batch.ndim, columnDim = batch.ndim + 1;
  if (input.shape[rowDim] < input.shape[columnDim])
    std::swap(rowDim, columnDim);
  Walk entries = broadcast(input, input, getElementBytes(input));
  problem.rows = entries.sizes[rowDim];
  problem.columns = entries.sizes[columnDim];
  problem.rowStride = entries.strides[rowDim];
  problem.columnStride = entries.strides[columnDim];

  int64_t numbering[TX_MAX_RANK];
  fillContiguousStrides(batch, numbering);
  batch.strides = numbering;
  problem.matrixOfResult = broadcast(batch, result, 1);
  problem.atol = describeReals(atol, result);
  problem.rtol = describeReals(rtol, result);
  if ((flags & TxRankAbsolute) == 0)
    problem.defaultRtol = (problem.input.isDouble ? DBL_EPSILON : FLT_EPSILON) *
                          static_cast<double>(problem.rows);
  return problem;
}

void runtime::requireFinite(const uint64_t *largestBits, int64_t numMatrices) {
  for (int64_t matrix = 0; matrix < numMatrices; ++matrix)
    if (largestBits[matrix] >= kInfinityBits)
      fail(TxErrorConstraint, "matrix_rank: matrix ", matrix, " has ",
           largestBits[matrix] == kInfinityBits ? "an infinite" : "a NaN",
           " entry, but its entries must be finite (C5)");
}
