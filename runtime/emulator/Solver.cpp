//===- Solver.cpp - The emulated cuSOLVER, on LAPACK ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Solver.h"

#include "cpu/Lapack.h"
#include "cpu/Reductions.h"
#include "emulator/Machine.h"

#include <algorithm>
#include <cstring>

using namespace tensorx::runtime;
using namespace tensorx::runtime::emulator;

static constexpr int kSolverInvalidValue = 3, kSolverInternalError = 7;
/// Any size serves, as long as the caller provides it.
static constexpr int kWorkElements = 32;
static constexpr size_t kWorkBytes = kWorkElements * sizeof(double);

namespace {
struct Handle {
  cu::Handle stream = nullptr;
};
} // namespace

static bool takeSpoiled(Machine &machine) {
  int &left = machine.settings.numSpoiledSolves;
  bool isSpoiled = left > 0;
  left -= isSpoiled;
  return isSpoiled;
}

static void makeNaN(void *real, int64_t bytes) {
  std::memset(real, 0xff, bytes);
}

/// Enqueues the solve. If `forcedInfo` is not 0, the spectra are garbage.
static int enqueueSolve(Machine &machine, cu::Handle handle,
                        const SolverBatch &batch, const void *work,
                        int forcedInfo) {
  LapackSolver solver(batch.rows, batch.columns, batch.isComplex,
                      batch.isHermitian);
  bool isSpoiled = takeSpoiled(machine);
  return enqueue(
      machine, static_cast<Handle *>(handle)->stream, [=, &machine]() mutable {
        auto translate = [&](auto *address, int64_t count) {
          return reinterpret_cast<decltype(address)>(
              machine.translate(address, count * sizeof(*address)));
        };
        int64_t size = batch.rows * batch.columns * (batch.isComplex ? 2 : 1);
        double *matrices = translate(batch.matrices, batch.count * size);
        double *spectra = translate(batch.spectra, batch.count * batch.columns);
        int *infos = translate(batch.infos, batch.count);
        if (!matrices || !spectra || !infos ||
            !machine.translate(work, kWorkBytes))
          return;
        for (int64_t matrix = 0; matrix < batch.count; ++matrix)
          infos[matrix] = forcedInfo
                              ? forcedInfo
                              : solver.solve(matrices + matrix * size,
                                             spectra + matrix * batch.columns);
        if (isSpoiled)
          makeNaN(spectra, sizeof(double));
        std::fill_n(matrices, batch.count * size, -1.0);
      });
}

static int solve(cu::Handle handle, const SolverBatch &batch, int64_t leading,
                 const void *work, bool isJacobi) {
  return enterContext(kSolverInternalError, [&](Machine &machine) {
    if (batch.columns < 1 || batch.rows < batch.columns ||
        leading != batch.rows ||
        (isJacobi && batch.rows > Solver::kMaxJacobiSide))
      return kSolverInvalidValue;
    int forcedInfo = machine.settings.solverInfo;
    if (isJacobi)
      forcedInfo = machine.settings.jacobiConverges
                       ? 0
                       : static_cast<int>(batch.columns) + 1;
    return enqueueSolve(machine, handle, batch, work, forcedInfo);
  });
}

template <typename Size>
static int reportWorkspace(Size *size, Size value) {
  return enterContext(kSolverInternalError, [&](Machine &) {
    *size = value;
    return cu::kSuccess;
  });
}

/// Enqueues a QR factorization, or with a `diagonal` a tridiagonal reduction.
static int enqueueReduction(cu::Handle handle, const SolverMatrix &matrix,
                            int64_t leading, void *diagonal, void *beside,
                            const void *work) {
  return enterContext(kSolverInternalError, [&](Machine &machine) {
    if (matrix.columns < 1 || matrix.rows < matrix.columns ||
        leading != matrix.rows)
      return kSolverInvalidValue;
    bool isSpoiled = takeSpoiled(machine);
    return enqueue(
        machine, static_cast<Handle *>(handle)->stream, [=, &machine] {
          int rows = static_cast<int>(matrix.rows);
          LapackMatrix onHost = {
              matrix.kind,
              machine.translate(matrix.entries,
                                rows * matrix.columns * getBytes(matrix.kind)),
              rows, static_cast<int>(matrix.columns), rows};
          if (!onHost.entries || !machine.translate(work, kWorkElements))
            return;
          int64_t bytes = getRealBytes(matrix.kind);
          if (isSpoiled)
            makeNaN(onHost.entries, bytes);
          if (!diagonal)
            return onHost.triangularize();
          char *first = machine.translate(diagonal, rows * bytes);
          char *second = machine.translate(beside, (rows - 1) * bytes);
          if (first && second)
            onHost.tridiagonalize(first, second);
        });
  });
}

static double *asDoubles(void *address) {
  return static_cast<double *>(address);
}

// NOLINTBEGIN(readability-identifier-naming): cuSOLVER's own names.
namespace {
template <bool IsComplex>
struct Jacobi {
  static int measureSvd(cu::Handle, int, int, int, const void *, int,
                        const double *, const void *, int, const void *, int,
                        int *size, cu::Handle, int) {
    return reportWorkspace(size, kWorkElements);
  }

  static int svd(cu::Handle handle, int, int rows, int columns, void *matrices,
                 int leading, double *spectra, void *, int, void *, int,
                 void *work, int, int *infos, cu::Handle, int count) {
    return solve(handle,
                 {rows, columns, count, IsComplex, false, asDoubles(matrices),
                  spectra, infos},
                 leading, work, /*isJacobi=*/true);
  }

  static int measureEigen(cu::Handle, int, int, int, const void *, int,
                          const double *, int *size, cu::Handle, int) {
    return reportWorkspace(size, kWorkElements);
  }

  static int eigen(cu::Handle handle, int, int, int rows, void *matrices,
                   int leading, double *spectra, void *work, int, int *infos,
                   cu::Handle, int count) {
    return solve(handle,
                 {rows, rows, count, IsComplex, true, asDoubles(matrices),
                  spectra, infos},
                 leading, work, /*isJacobi=*/true);
  }
};

template <NumberKind Kind>
int tridiagonalize(cu::Handle handle, int, int side, void *matrix, int leading,
                   void *diagonal, void *beside, void *, void *work, int,
                   int *) {
  return enqueueReduction(handle, {Kind, matrix, side, side}, leading, diagonal,
                          beside, work);
}

int measureTridiagonal(cu::Handle, int, int, const void *, int, const void *,
                       const void *, const void *, int *size) {
  return reportWorkspace(size, kWorkElements);
}

struct EmulatedSolver {
  static constexpr auto cusolverDnSsytrd_bufferSize = measureTridiagonal;
  static constexpr auto cusolverDnDsytrd_bufferSize = measureTridiagonal;
  static constexpr auto cusolverDnChetrd_bufferSize = measureTridiagonal;
  static constexpr auto cusolverDnZhetrd_bufferSize = measureTridiagonal;
  static constexpr auto cusolverDnSsytrd = tridiagonalize<NumberKind::Float>;
  static constexpr auto cusolverDnDsytrd = tridiagonalize<NumberKind::Double>;
  static constexpr auto cusolverDnChetrd =
      tridiagonalize<NumberKind::ComplexFloat>;
  static constexpr auto cusolverDnZhetrd =
      tridiagonalize<NumberKind::ComplexDouble>;

  static int cusolverDnXgeqrf_bufferSize(cu::Handle, cu::Handle, int64_t,
                                         int64_t, int, const void *, int64_t,
                                         int, const void *, int,
                                         size_t *deviceBytes,
                                         size_t *hostBytes) {
    *hostBytes = 0;
    return reportWorkspace(deviceBytes, kWorkBytes);
  }
  static int cusolverDnXgeqrf(cu::Handle handle, cu::Handle, int64_t rows,
                              int64_t columns, int type, void *matrix,
                              int64_t leading, int, void *, int, void *work,
                              size_t, void *, size_t, int *) {
    auto kind = NumberKind((type >= cu::kComplexFloat ? 2 : 0) + type % 2);
    return enqueueReduction(handle, {kind, matrix, rows, columns}, leading,
                            nullptr, nullptr, work);
  }

  static int cusolverDnCreate(cu::Handle *handle) {
    int status = createObject(handle);
    if (status == cu::kSuccess)
      *handle = new Handle;
    return status;
  }

  static int cusolverDnDestroy(cu::Handle handle) {
    delete static_cast<Handle *>(handle);
    return destroyObject(nullptr);
  }

  static int cusolverDnSetStream(cu::Handle handle, cu::Handle stream) {
    return enterContext(kSolverInternalError, [&](Machine &) {
      static_cast<Handle *>(handle)->stream = stream;
      return cu::kSuccess;
    });
  }

  static constexpr auto cusolverDnCreateParams = createObject;
  static constexpr auto cusolverDnCreateGesvdjInfo = createObject;
  static constexpr auto cusolverDnCreateSyevjInfo = createObject;
  static constexpr auto cusolverDnDestroyParams = destroyObject;
  static constexpr auto cusolverDnDestroyGesvdjInfo = destroyObject;
  static constexpr auto cusolverDnDestroySyevjInfo = destroyObject;

  static constexpr auto cusolverDnDgesvdjBatched_bufferSize =
      Jacobi<false>::measureSvd;
  static constexpr auto cusolverDnZgesvdjBatched_bufferSize =
      Jacobi<true>::measureSvd;
  static constexpr auto cusolverDnDgesvdjBatched = Jacobi<false>::svd;
  static constexpr auto cusolverDnZgesvdjBatched = Jacobi<true>::svd;
  static constexpr auto cusolverDnDsyevjBatched_bufferSize =
      Jacobi<false>::measureEigen;
  static constexpr auto cusolverDnZheevjBatched_bufferSize =
      Jacobi<true>::measureEigen;
  static constexpr auto cusolverDnDsyevjBatched = Jacobi<false>::eigen;
  static constexpr auto cusolverDnZheevjBatched = Jacobi<true>::eigen;

  static int cusolverDnXgesvd_bufferSize(
      cu::Handle, cu::Handle, signed char, signed char, int64_t, int64_t, int,
      const void *, int64_t, int, const void *, int, const void *, int64_t, int,
      const void *, int64_t, int, size_t *deviceBytes, size_t *hostBytes) {
    *hostBytes = kWorkBytes;
    return reportWorkspace(deviceBytes, kWorkBytes);
  }

  static int cusolverDnXgesvd(cu::Handle handle, cu::Handle, signed char,
                              signed char, int64_t rows, int64_t columns,
                              int type, void *matrix, int64_t leading, int,
                              void *spectrum, int, void *, int64_t, int, void *,
                              int64_t, int, void *work, size_t, void *, size_t,
                              int *info) {
    return solve(handle,
                 {rows, columns, 1, type == cu::kComplexDouble, false,
                  asDoubles(matrix), asDoubles(spectrum), info},
                 leading, work, /*isJacobi=*/false);
  }

  static int cusolverDnXsyevd_bufferSize(cu::Handle, cu::Handle, int, int,
                                         int64_t, int, const void *, int64_t,
                                         int, const void *, int,
                                         size_t *deviceBytes,
                                         size_t *hostBytes) {
    *hostBytes = 0;
    return reportWorkspace(deviceBytes, kWorkBytes);
  }

  static int cusolverDnXsyevd(cu::Handle handle, cu::Handle, int, int,
                              int64_t rows, int type, void *matrix,
                              int64_t leading, int, void *spectrum, int,
                              void *work, size_t, void *, size_t, int *info) {
    return solve(handle,
                 {rows, rows, 1, type == cu::kComplexDouble, true,
                  asDoubles(matrix), asDoubles(spectrum), info},
                 leading, work, /*isJacobi=*/false);
  }
};
} // namespace
// NOLINTEND(readability-identifier-naming)

SymbolLookup emulator::openSolver(const LibraryTrial &trial) {
  Machine &machine = Machine::get();
  if (std::scoped_lock lock(machine.mutex); !machine.settings.hasSolver)
    fail(TxErrorUnavailable, "cuSOLVER is missing");
  std::map<std::string, void *> symbols;
#define TX_DEFINE(name, suffix, ...)                                           \
  symbols[#name] = reinterpret_cast<void *>(                                   \
      static_cast<int (*)(__VA_ARGS__)>(EmulatedSolver::name));
  TX_SOLVER_FUNCTIONS(TX_DEFINE)
#undef TX_DEFINE
  SymbolLookup lookup = [symbols](const char *name) mutable {
    return symbols[name];
  };
  trial(lookup);
  return lookup;
}
