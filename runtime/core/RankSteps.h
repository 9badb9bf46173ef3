//===- RankSteps.h - The steps of matrix_rank around the solver -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_RANKSTEPS_H
#define TENSORX_RUNTIME_CORE_RANKSTEPS_H

// The CPU and the GPU kernels share this code, so it is freestanding. `Memory`
// reads and writes by address.
//
// Every matrix is widened to f64 and scaled by a power of two, so that its
// largest entry is near 1. That is exact, and keeps the solver away from
// overflow and underflow.

#include <stdint.h>

namespace tensorx::runtime {

inline constexpr int kMaxBatchRank = 16;

/// Maps a position in row-major order to an offset.
struct Walk {
  int64_t getOffset(int64_t position) const {
    int64_t offset = 0;
    for (int64_t dim = rank; dim-- > 0; position /= sizes[dim])
      offset += position % sizes[dim] * strides[dim];
    return offset;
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
  int64_t getNumEntries() const { return rows * columns; }
  /// The doubles in one packed matrix.
  int64_t getPackedSize() const {
    return getNumEntries() * (isComplex ? 2 : 1);
  }

  /// Walks the matrices. A wide matrix is read transposed: rows >= columns.
  RealTensor input;
  int64_t numMatrices, rows, columns, rowStride, columnStride;
  bool isComplex, isHermitian;

  /// These walk the results. A missing tolerance has address 0.
  int64_t numResults;
  RealTensor atol, rtol;
  Walk matrixOfResult, result;
  uint64_t resultAddress;
  double defaultRtol;
};

struct Entry {
  double real, imaginary;
};

/// Magnitudes are compared as bits, so that NaN is the largest of all.
inline constexpr uint64_t kInfinityBits = 0x7ffULL << 52;

inline uint64_t getMagnitudeBits(Entry entry) {
  uint64_t real = __builtin_bit_cast(uint64_t, __builtin_fabs(entry.real));
  uint64_t imaginary =
      __builtin_bit_cast(uint64_t, __builtin_fabs(entry.imaginary));
  return real > imaginary ? real : imaginary;
}

/// Scales `value` by what brings the magnitude `largestBits` into [0.5, 1).
inline double normalize(double value, uint64_t largestBits) {
  auto powerOfTwo = [](int64_t exponent) {
    return __builtin_bit_cast(double, static_cast<uint64_t>(exponent + 1023)
                                          << 52);
  };
  // The whole factor may lie outside the range of a double.
  int64_t exponent = 1022 - static_cast<int64_t>(largestBits >> 52);
  return value * powerOfTwo(exponent / 2) * powerOfTwo(exponent - exponent / 2);
}

template <typename Memory>
double readReal(uint64_t address, bool isDouble) {
  return isDouble ? *Memory::template at<double>(address)
                  : *Memory::template at<float>(address);
}

inline uint64_t getMatrixAddress(const RankProblem &problem, int64_t matrix) {
  return problem.input.address + problem.input.walk.getOffset(matrix);
}

/// An entry above the diagonal of a Hermitian matrix is not read, and gives 0.
template <typename Memory>
Entry readEntry(const RankProblem &problem, uint64_t matrixAddress, int64_t row,
                int64_t column) {
  if (problem.isHermitian && column > row)
    return {0, 0};
  uint64_t address =
      matrixAddress + row * problem.rowStride + column * problem.columnStride;
  bool isDouble = problem.input.isDouble;
  Entry entry = {readReal<Memory>(address, isDouble), 0};
  if (problem.isComplex)
    entry.imaginary = readReal<Memory>(address + (isDouble ? 8 : 4), isDouble);
  // The diagonal counts as real. Multiplying keeps a non-finite part visible.
  if (problem.isHermitian && row == column)
    entry.imaginary *= 0;
  return entry;
}

/// Copies one entry into the column-major matrix at `packed`.
template <typename Memory>
void packEntry(const RankProblem &problem, uint64_t matrixAddress, int64_t row,
               int64_t column, uint64_t largestBits, uint64_t packed) {
  Entry entry = readEntry<Memory>(problem, matrixAddress, row, column);
  uint64_t to =
      packed + (column * problem.rows + row) * (problem.isComplex ? 16 : 8);
  *Memory::template at<double>(to) = normalize(entry.real, largestBits);
  if (problem.isComplex)
    *Memory::template at<double>(to + 8) =
        normalize(entry.imaginary, largestBits);
}

template <typename Memory>
double readTolerance(const RankProblem &problem, const RealTensor &tolerance,
                     int64_t result) {
  double value = readReal<Memory>(
      tolerance.address + tolerance.walk.getOffset(result), tolerance.isDouble);
  return problem.input.isDouble ? value : static_cast<float>(value);
}

/// Writes one result. `spectra` has `columns` singular values or eigenvalues
/// for each matrix, in any order, and `largest` each one's largest entry.
template <typename Memory>
void countRank(const RankProblem &problem, int64_t result, uint64_t spectra,
               uint64_t largest) {
  int64_t rank = 0;
  if (problem.columns > 0) {
    int64_t matrix = problem.matrixOfResult.getOffset(result);
    auto getValue = [&](int64_t position) {
      return __builtin_fabs(*Memory::template at<double>(
          spectra + (matrix * problem.columns + position) * 8));
    };
    double top = 0;
    for (int64_t position = 0; position < problem.columns; ++position)
      top = getValue(position) > top ? getValue(position) : top;

    double atol = problem.atol.address
                      ? readTolerance<Memory>(problem, problem.atol, result)
                      : 0;
    double rtol = atol == 0 ? problem.defaultRtol : 0;
    if (problem.rtol.address)
      rtol = readTolerance<Memory>(problem, problem.rtol, result);
    double absolute =
        normalize(atol, *Memory::template at<uint64_t>(largest + matrix * 8));
    // Nothing is above a NaN threshold.
    for (int64_t position = 0; position < problem.columns; ++position) {
      double value = getValue(position);
      rank += value > 0 && value > absolute && value > rtol * top;
    }
  }
  *Memory::template at<int64_t>(problem.resultAddress +
                                problem.result.getOffset(result)) = rank;
}

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_RANKSTEPS_H
