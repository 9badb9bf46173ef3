//===- Lapack.h - Spectra from OpenBLAS's LAPACK --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_LAPACK_H
#define TENSORX_RUNTIME_CPU_LAPACK_H

#include <cstdint>
#include <vector>

namespace tensorx::runtime {

/// Computes spectra of column-major f64 or complex f64 matrices of one shape.
/// OpenBLAS loads on first use, because loading it starts threads.
class LapackSolver {
public:
  /// Needs `rows >= columns >= 1`. Throws past LAPACK's 32-bit sizes.
  static void checkSize(int64_t rows, int64_t columns);

  LapackSolver(int64_t rows, int64_t columns, bool isComplex, bool isHermitian);

  /// Destroys `matrix`, and writes its `columns` singular values, or the
  /// eigenvalues that its lower triangle gives. Returns LAPACK's `info`.
  int solve(double *matrix, double *spectrum);

private:
  int call(double *matrix, double *spectrum, double *work, int workSize);

  int rows, columns;
  bool isComplex, isHermitian;
  std::vector<double> work, realWork;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CPU_LAPACK_H
