//===- Reductions.h - LAPACK's Householder reductions ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_REDUCTIONS_H
#define TENSORX_RUNTIME_CPU_REDUCTIONS_H

#include "core/RankProblem.h"

namespace tensorx::runtime {

/// A column-major matrix with `rows >= columns`, whose sizes LAPACK can take.
/// Each reduction destroys it, and writes arrays of reals of its precision.
struct LapackMatrix {
  /// Leaves the triangle of a QR factorization, and other entries below it.
  void triangularize() const;
  void bidiagonalize(void *diagonal, void *beside) const;
  /// Reads the lower triangle of a Hermitian matrix.
  void tridiagonalize(void *diagonal, void *beside) const;

  NumberKind kind;
  void *entries;
  int rows, columns, pitch;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CPU_REDUCTIONS_H
