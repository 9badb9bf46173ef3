//===- Solver.cpp - The part of cuSOLVER in use ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Solver.h"

#include "core/Scratch.h"

#include <array>

using namespace tensorx::runtime;

static void check(int status, const char *action) {
  if (status != cu::kSuccess)
    fail(status == cu::kSolverAllocationFailed ? TxErrorOutOfMemory
                                               : TxErrorBackend,
         "cuSOLVER failed to ", action, " (status ", status, ")");
}

SolverFunctions::SolverFunctions(const SymbolLookup &lookup) {
#define TX_BIND(name, ...) bindRequired(name, lookup, #name);
  TX_SOLVER_FUNCTIONS(TX_BIND)
#undef TX_BIND
}

static cu::Handle create(int (*function)(cu::Handle *)) {
  cu::Handle object = nullptr;
  int status = function(&object);
  // As when the library is of a later CUDA than the driver.
  if (status == cu::kSolverNotInitialized)
    fail(TxErrorUnavailable, "it does not start on this driver");
  check(status, "start");
  return object;
}

Solver::Solver(const SymbolLookup &lookup)
    : functions(lookup),
      handle(create(functions.cusolverDnCreate), functions.cusolverDnDestroy),
      parameters(create(functions.cusolverDnCreateParams),
                 functions.cusolverDnDestroyParams),
      svdParameters(create(functions.cusolverDnCreateGesvdjInfo),
                    functions.cusolverDnDestroyGesvdjInfo),
      eigenParameters(create(functions.cusolverDnCreateSyevjInfo),
                      functions.cusolverDnDestroySyevjInfo) {}

void Solver::setStream(cu::Handle stream) {
  check(functions.cusolverDnSetStream(handle.get(), stream), "take the stream");
}

void Solver::solveByJacobi(const SolverBatch &batch, Scratch &scratch) {
  int rows = static_cast<int>(batch.rows),
      count = static_cast<int>(batch.count);
  int columns = static_cast<int>(batch.columns), workSize = 0;
  bool isComplex = batch.isComplex;
  auto allocate = [&](int64_t elements) {
    return ScratchArray<double>(scratch, TxMemoryDevice,
                                std::max<int64_t>(elements, 1) *
                                    (isComplex ? 2 : 1));
  };

  if (batch.isHermitian) {
    auto measure = isComplex ? functions.cusolverDnZheevjBatched_bufferSize
                             : functions.cusolverDnDsyevjBatched_bufferSize;
    auto solve = isComplex ? functions.cusolverDnZheevjBatched
                           : functions.cusolverDnDsyevjBatched;
    check(measure(handle.get(), cu::kNoVectors, cu::kLowerTriangle, rows,
                  batch.matrices, rows, batch.spectra, &workSize,
                  eigenParameters.get(), count),
          "size its workspace");
    ScratchArray<double> work = allocate(workSize);
    check(solve(handle.get(), cu::kNoVectors, cu::kLowerTriangle, rows,
                batch.matrices, rows, batch.spectra, work.get(), workSize,
                batch.infos, eigenParameters.get(), count),
          "compute eigenvalues");
    return;
  }

  auto measure = isComplex ? functions.cusolverDnZgesvdjBatched_bufferSize
                           : functions.cusolverDnDgesvdjBatched_bufferSize;
  auto solve = isComplex ? functions.cusolverDnZgesvdjBatched
                         : functions.cusolverDnDgesvdjBatched;
  // The manual does not promise that the vectors go untouched when unwanted.
  ScratchArray<double> left = allocate(batch.count * rows * rows);
  ScratchArray<double> right = allocate(batch.count * columns * columns);
  check(measure(handle.get(), cu::kNoVectors, rows, columns, batch.matrices,
                rows, batch.spectra, left.get(), rows, right.get(), columns,
                &workSize, svdParameters.get(), count),
        "size its workspace");
  ScratchArray<double> work = allocate(workSize);
  check(solve(handle.get(), cu::kNoVectors, rows, columns, batch.matrices, rows,
              batch.spectra, left.get(), rows, right.get(), columns, work.get(),
              workSize, batch.infos, svdParameters.get(), count),
        "compute singular values");
}

void Solver::triangularize(const SolverMatrix &matrix, Scratch &scratch) {
  constexpr int kTypes[] = {cu::kRealFloat, cu::kRealDouble, cu::kComplexFloat,
                            cu::kComplexDouble};
  int type = kTypes[int(matrix.kind)];
  ScratchArray<char> factors(scratch, TxMemoryDevice,
                             matrix.columns * getBytes(matrix.kind));
  auto call = [&](auto function, auto... workspace) {
    return function(handle.get(), parameters.get(), matrix.rows, matrix.columns,
                    type, matrix.entries, matrix.rows, type, factors.get(),
                    type, workspace...);
  };
  size_t deviceBytes = 0, hostBytes = 0;
  check(call(functions.cusolverDnXgeqrf_bufferSize, &deviceBytes, &hostBytes),
        "size its workspace");
  ScratchArray<char> device(scratch, TxMemoryDevice,
                            static_cast<int64_t>(deviceBytes));
  ScratchArray<char> host(scratch, TxMemoryPinned,
                          static_cast<int64_t>(hostBytes));
  ScratchArray<int> info(scratch, TxMemoryDevice, 1);
  check(call(functions.cusolverDnXgeqrf, device.get(), deviceBytes, host.get(),
             hostBytes, info.get()),
        "factor a matrix");
}

void Solver::tridiagonalize(const SolverMatrix &matrix, void *diagonal,
                            void *beside, Scratch &scratch) {
  const SolverFunctions &all = functions;
  auto [measure, reduce] = std::array{
      std::pair(all.cusolverDnSsytrd_bufferSize, all.cusolverDnSsytrd),
      std::pair(all.cusolverDnDsytrd_bufferSize, all.cusolverDnDsytrd),
      std::pair(all.cusolverDnChetrd_bufferSize, all.cusolverDnChetrd),
      std::pair(all.cusolverDnZhetrd_bufferSize,
                all.cusolverDnZhetrd)}[int(matrix.kind)];
  int side = static_cast<int>(matrix.rows), workSize = 0;
  int64_t bytes = getBytes(matrix.kind);
  ScratchArray<char> factors(scratch, TxMemoryDevice, side * bytes);
  check(measure(handle.get(), cu::kLowerTriangle, side, matrix.entries, side,
                diagonal, beside, factors.get(), &workSize),
        "size its workspace");
  ScratchArray<char> work(scratch, TxMemoryDevice, workSize * bytes);
  ScratchArray<int> info(scratch, TxMemoryDevice, 1);
  check(reduce(handle.get(), cu::kLowerTriangle, side, matrix.entries, side,
               diagonal, beside, factors.get(), work.get(), workSize,
               info.get()),
        "reduce a matrix");
}

void Solver::solveByQR(const SolverBatch &batch, Scratch &scratch) {
  int type = batch.isComplex ? cu::kComplexDouble : cu::kRealDouble;
  // Both solvers take the same leading arguments as their workspace queries.
  auto callEigen = [&](auto function, auto... workspace) {
    return function(handle.get(), parameters.get(), cu::kNoVectors,
                    cu::kLowerTriangle, batch.rows, type, batch.matrices,
                    batch.rows, cu::kRealDouble, batch.spectra, type,
                    workspace...);
  };
  auto callSvd = [&](auto function, auto... workspace) {
    return function(handle.get(), parameters.get(), 'N', 'N', batch.rows,
                    batch.columns, type, batch.matrices, batch.rows,
                    cu::kRealDouble, batch.spectra, type, nullptr, batch.rows,
                    type, nullptr, batch.columns, type, workspace...);
  };
  size_t deviceBytes = 0, hostBytes = 0;
  check(batch.isHermitian ? callEigen(functions.cusolverDnXsyevd_bufferSize,
                                      &deviceBytes, &hostBytes)
                          : callSvd(functions.cusolverDnXgesvd_bufferSize,
                                    &deviceBytes, &hostBytes),
        "size its workspace");
  ScratchArray<char> device(scratch, TxMemoryDevice,
                            static_cast<int64_t>(deviceBytes));
  // Pinned scratch stays allocated after its release, while work is pending.
  ScratchArray<char> host(scratch, TxMemoryPinned,
                          static_cast<int64_t>(hostBytes));
  check(batch.isHermitian
            ? callEigen(functions.cusolverDnXsyevd, device.get(), deviceBytes,
                        host.get(), hostBytes, batch.infos)
            : callSvd(functions.cusolverDnXgesvd, device.get(), deviceBytes,
                      host.get(), hostBytes, batch.infos),
        "compute a spectrum");
}
