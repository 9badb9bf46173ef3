//===- RankSteps.h - Reads the operands of matrix_rank --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_RANKSTEPS_H
#define TENSORX_RUNTIME_CORE_RANKSTEPS_H

// The CPU and the GPU kernels share this code, so it is freestanding. `Memory`
// reads and writes by address.
//
// Every matrix is scaled by a power of two, so that its largest entry is
// near 1. That is exact, and keeps its reduction away from overflow and
// underflow.

#include "core/Inline.h"

#include <stdint.h>

namespace tensorx::runtime {

inline constexpr int kMaxBatchRank = 16;

/// Maps a position in row-major order to an offset.
struct Walk {
  TX_INLINE int64_t getOffset(int64_t position) const {
    int64_t offset = 0;
    for (int64_t dim = rank; dim-- > 1; position /= sizes[dim])
      offset += position % sizes[dim] * strides[dim];
    return offset + position * strides[0];
  }

  int64_t rank;
  int64_t sizes[kMaxBatchRank];
  int64_t strides[kMaxBatchRank];
};

/// A tensor of reals, with strides in bytes.
struct RealTensor {
  uint64_t address;
  bool isDouble;
  Walk walk;
};

struct RankProblem {
  TX_INLINE int64_t getNumEntries() const { return rows * columns; }

  /// Walks the matrices. A wide matrix is read transposed: rows >= columns.
  RealTensor input;
  int64_t numMatrices, rows, columns, rowStride, columnStride;
  bool isComplex, isHermitian;
  /// Whether to compute in f64, whatever the input is.
  bool needsDouble;

  /// These walk the results, those of one matrix in a row. A missing tolerance
  /// has address 0.
  int64_t numResults, resultsPerMatrix;
  RealTensor atol, rtol;
  Walk result;
  uint64_t resultAddress;
  double defaultRtol;
};

struct Entry {
  double real, imaginary;
};

/// Magnitudes are compared as bits, so that NaN is the largest of all.
inline constexpr uint64_t kInfinityBits = 0x7ffULL << 52;

TX_INLINE uint64_t getLarger(uint64_t lhs, uint64_t rhs) {
  return lhs > rhs ? lhs : rhs;
}

TX_INLINE uint64_t getMagnitudeBits(Entry entry) {
  return getLarger(
      __builtin_bit_cast(uint64_t, __builtin_fabs(entry.real)),
      __builtin_bit_cast(uint64_t, __builtin_fabs(entry.imaginary)));
}

/// Brings the magnitude `largestBits` into [0.5, 1). It takes two factors,
/// since their product may lie outside the range of a double.
struct Scale {
  TX_INLINE explicit Scale(uint64_t largestBits) {
    int64_t exponent = 1022 - static_cast<int64_t>(largestBits >> 52);
    first = __builtin_bit_cast(double, (exponent / 2 + 1023) << 52);
    second = __builtin_bit_cast(double, (exponent - exponent / 2 + 1023) << 52);
  }
  TX_INLINE double apply(double value) const { return value * first * second; }

  double first, second;
};

template <typename Memory>
TX_INLINE double readReal(uint64_t address, bool isDouble) {
  return isDouble ? *Memory::template at<const double>(address)
                  : *Memory::template at<const float>(address);
}

TX_INLINE uint64_t getMatrixAddress(const RankProblem &problem,
                                    int64_t matrix) {
  return problem.input.address + problem.input.walk.getOffset(matrix);
}

/// Above the diagonal of a Hermitian matrix, it gives the mirrored entry.
template <typename Memory>
TX_INLINE Entry readEntry(const RankProblem &problem, uint64_t matrixAddress,
                          int64_t row, int64_t column) {
  bool isMirrored = problem.isHermitian && column > row;
  uint64_t address = matrixAddress +
                     (isMirrored ? column : row) * problem.rowStride +
                     (isMirrored ? row : column) * problem.columnStride;
  bool isDouble = problem.input.isDouble;
  Entry entry = {readReal<Memory>(address, isDouble), 0};
  if (!problem.isComplex)
    return entry;
  entry.imaginary = readReal<Memory>(address + (isDouble ? 8 : 4), isDouble);
  if (isMirrored)
    entry.imaginary = -entry.imaginary;
  // The diagonal counts as real, but a part that is not finite stays visible.
  if (problem.isHermitian && column == row &&
      __builtin_isfinite(entry.imaginary))
    entry.imaginary = 0;
  return entry;
}

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_RANKSTEPS_H
