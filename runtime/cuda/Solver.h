//===- Solver.h - The part of cuSOLVER in use -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_SOLVER_H
#define TENSORX_RUNTIME_CUDA_SOLVER_H

#include "core/RankProblem.h"
#include "cuda/Driver.h"

#include <memory>

namespace tensorx::runtime {

class Scratch;

namespace cu {
inline constexpr int kSolverNotInitialized = 1, kSolverAllocationFailed = 2;
inline constexpr int kNoVectors = 0, kLowerTriangle = 0;
inline constexpr int kRealFloat = 0, kComplexFloat = 4;
inline constexpr int kRealDouble = 1, kComplexDouble = 5;
} // namespace cu

// The real and complex forms differ only in what their pointers point to.
// clang-format off
#define TX_SOLVER_JACOBI_FUNCTIONS(X, svd, eigen)                              \
  X(svd##_bufferSize, "", cu::Handle, int, int, int, const void *, int,        \
    const double *, const void *, int, const void *, int, int *, cu::Handle,   \
    int)                                                                       \
  X(svd, "", cu::Handle, int, int, int, void *, int, double *, void *, int,    \
    void *, int, void *, int, int *, cu::Handle, int)                          \
  X(eigen##_bufferSize, "", cu::Handle, int, int, int, const void *, int,      \
    const double *, int *, cu::Handle, int)                                    \
  X(eigen, "", cu::Handle, int, int, int, void *, int, double *, void *, int,  \
    int *, cu::Handle, int)

#define TX_SOLVER_TRIDIAGONAL_FUNCTIONS(X, name)                               \
  X(name##_bufferSize, "", cu::Handle, int, int, const void *, int,            \
    const void *, const void *, const void *, int *)                           \
  X(name, "", cu::Handle, int, int, void *, int, void *, void *, void *,       \
    void *, int, int *)

#define TX_SOLVER_FUNCTIONS(X)                                                 \
  TX_SOLVER_TRIDIAGONAL_FUNCTIONS(X, cusolverDnSsytrd)                         \
  TX_SOLVER_TRIDIAGONAL_FUNCTIONS(X, cusolverDnDsytrd)                         \
  TX_SOLVER_TRIDIAGONAL_FUNCTIONS(X, cusolverDnChetrd)                         \
  TX_SOLVER_TRIDIAGONAL_FUNCTIONS(X, cusolverDnZhetrd)                         \
  X(cusolverDnXgeqrf_bufferSize, "", cu::Handle, cu::Handle, int64_t, int64_t, \
    int, const void *, int64_t, int, const void *, int, size_t *, size_t *)    \
  X(cusolverDnXgeqrf, "", cu::Handle, cu::Handle, int64_t, int64_t, int,       \
    void *, int64_t, int, void *, int, void *, size_t, void *, size_t, int *)  \
  X(cusolverDnCreate, "", cu::Handle *)                                        \
  X(cusolverDnDestroy, "", cu::Handle)                                         \
  X(cusolverDnSetStream, "", cu::Handle, cu::Handle)                           \
  X(cusolverDnCreateParams, "", cu::Handle *)                                  \
  X(cusolverDnDestroyParams, "", cu::Handle)                                   \
  X(cusolverDnCreateGesvdjInfo, "", cu::Handle *)                              \
  X(cusolverDnDestroyGesvdjInfo, "", cu::Handle)                               \
  X(cusolverDnCreateSyevjInfo, "", cu::Handle *)                               \
  X(cusolverDnDestroySyevjInfo, "", cu::Handle)                                \
  X(cusolverDnXgesvd_bufferSize, "", cu::Handle, cu::Handle, signed char,      \
    signed char, int64_t, int64_t, int, const void *, int64_t, int,            \
    const void *, int, const void *, int64_t, int, const void *, int64_t, int, \
    size_t *, size_t *)                                                        \
  X(cusolverDnXgesvd, "", cu::Handle, cu::Handle, signed char, signed char,    \
    int64_t, int64_t, int, void *, int64_t, int, void *, int, void *, int64_t, \
    int, void *, int64_t, int, void *, size_t, void *, size_t, int *)          \
  X(cusolverDnXsyevd_bufferSize, "", cu::Handle, cu::Handle, int, int,         \
    int64_t, int, const void *, int64_t, int, const void *, int, size_t *,     \
    size_t *)                                                                  \
  X(cusolverDnXsyevd, "", cu::Handle, cu::Handle, int, int, int64_t, int,      \
    void *, int64_t, int, void *, int, void *, size_t, void *, size_t, int *)  \
  TX_SOLVER_JACOBI_FUNCTIONS(X, cusolverDnDgesvdjBatched,                      \
                             cusolverDnDsyevjBatched)                          \
  TX_SOLVER_JACOBI_FUNCTIONS(X, cusolverDnZgesvdjBatched,                      \
                             cusolverDnZheevjBatched)
// clang-format on

struct SolverFunctions {
  explicit SolverFunctions(const SymbolLookup &lookup);

  TX_SOLVER_FUNCTIONS(TX_DECLARE_FUNCTION)
};

/// Packed column-major f64 matrices on the device, with `rows >= columns`.
struct SolverBatch {
  int64_t rows, columns, count;
  bool isComplex, isHermitian;
  /// The solver destroys these.
  double *matrices;
  double *spectra;
  /// One status for each matrix, which the caller must check.
  int *infos;
};

/// One such matrix, of any kind of number.
struct SolverMatrix {
  NumberKind kind;
  void *entries;
  int64_t rows, columns;
};

/// A cuSOLVER handle and its parameter objects, kept between calls.
class Solver {
public:
  /// The largest side that the batched solvers take.
  static constexpr int64_t kMaxJacobiSide = 32;

  explicit Solver(const SymbolLookup &lookup);

  void setStream(cu::Handle stream);

  /// Solves small matrices all at once. Some may fail to converge.
  void solveByJacobi(const SolverBatch &batch, Scratch &scratch);
  /// Solves the only matrix of `batch`, through the 64-bit interface.
  void solveByQR(const SolverBatch &batch, Scratch &scratch);

  /// These do what LapackMatrix does. They report no failure once they have
  /// started, but may leave numbers that are not finite.
  void triangularize(const SolverMatrix &matrix, Scratch &scratch);
  void tridiagonalize(const SolverMatrix &matrix, void *diagonal, void *beside,
                      Scratch &scratch);

private:
  using Owned = std::unique_ptr<void, int (*)(cu::Handle)>;

  SolverFunctions functions;
  Owned handle, parameters, svdParameters, eigenParameters;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_SOLVER_H
