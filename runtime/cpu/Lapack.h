//===- Lapack.h - Spectra from OpenBLAS's LAPACK --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_LAPACK_H
#define TENSORX_RUNTIME_CPU_LAPACK_H

#include "core/SharedLibrary.h"

#include <cstdint>
#include <vector>

namespace tensorx::runtime {

/// OpenBLAS's complex `gemv` reads one entry past the end of a row, so a matrix
/// must have this much room after it.
inline constexpr int64_t kLapackSpareColumns = 1;

/// OpenBLAS loads on first use, because loading it starts threads.
const SymbolLookup &openLapack();

/// Computes spectra of column-major f64 or complex f64 matrices of one shape.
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
