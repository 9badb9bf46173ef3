//===- Lapack.cpp - Spectra from OpenBLAS's LAPACK ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/Lapack.h"

#include <climits>
#include <sys/mman.h>
#include <thread>

using namespace tensorx::runtime;

/// OpenBLAS maps a work buffer for each of its threads and each caller, and
/// retries forever when that fails. Fail here instead.
static void requireAddressSpace() {
  constexpr size_t kBytesPerThread = size_t(144) << 20;
  size_t bytes = kBytesPerThread * 2 * std::thread::hardware_concurrency();
  void *probe = mmap(nullptr, bytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (probe == MAP_FAILED)
    fail(TxErrorOutOfMemory, "out of host memory: OpenBLAS needs ", bytes >> 20,
         " MiB of address space");
  munmap(probe, bytes);
}

const SymbolLookup &tensorx::runtime::openLapack() {
  static const SymbolLookup lookup = [] {
    requireAddressSpace();
    return openLibrary("libopenblas.so.0", "OpenBLAS");
  }();
  return lookup;
}

namespace {
/// Fortran passes the lengths of character arguments last.
struct Lapack {
  Lapack() {
    const SymbolLookup &lookup = openLapack();
    bindRequired(dgesvd, lookup, "dgesvd_");
    bindRequired(zgesvd, lookup, "zgesvd_");
    bindRequired(dsyev, lookup, "dsyev_");
    bindRequired(zheev, lookup, "zheev_");
  }

  void (*dgesvd)(const char *, const char *, const int *, const int *, double *,
                 const int *, double *, double *, const int *, double *,
                 const int *, double *, const int *, int *, size_t, size_t);
  void (*zgesvd)(const char *, const char *, const int *, const int *, double *,
                 const int *, double *, double *, const int *, double *,
                 const int *, double *, const int *, double *, int *, size_t,
                 size_t);
  void (*dsyev)(const char *, const char *, const int *, double *, const int *,
                double *, double *, const int *, int *, size_t, size_t);
  void (*zheev)(const char *, const char *, const int *, double *, const int *,
                double *, double *, const int *, double *, int *, size_t,
                size_t);
};
} // namespace

void LapackSolver::checkSize(int64_t rows, int64_t columns) {
  // Workspace sizes are 32-bit too, and reach a block size times the rows.
  constexpr int64_t kMaxBlock = 64;
  if (rows > INT_MAX / std::max(columns, kMaxBlock))
    fail(TxErrorArgument, "a matrix of ", rows, "x", columns,
         " is past the 32-bit sizes of LAPACK");
}

LapackSolver::LapackSolver(int64_t numRows, int64_t numColumns, bool isComplex,
                           bool isHermitian)
    : rows(static_cast<int>(numRows)), columns(static_cast<int>(numColumns)),
      isComplex(isComplex), isHermitian(isHermitian) {
  checkSize(numRows, numColumns);
  realWork.resize(5 * numColumns);
  double wanted[2] = {}, unused[2] = {};
  call(unused, unused, wanted, -1);
  work.resize(static_cast<size_t>(wanted[0]) * (isComplex ? 2 : 1));
}

int LapackSolver::solve(double *matrix, double *spectrum) {
  return call(matrix, spectrum, work.data(),
              static_cast<int>(work.size() / (isComplex ? 2 : 1)));
}

int LapackSolver::call(double *matrix, double *spectrum, double *workspace,
                       int workSize) {
  static const Lapack lapack;
  const int one = 1;
  double noVectors[2];
  int info = 0;
  if (isHermitian && isComplex)
    lapack.zheev("N", "L", &rows, matrix, &rows, spectrum, workspace, &workSize,
                 realWork.data(), &info, 1, 1);
  else if (isHermitian)
    lapack.dsyev("N", "L", &rows, matrix, &rows, spectrum, workspace, &workSize,
                 &info, 1, 1);
  else if (isComplex)
    lapack.zgesvd("N", "N", &rows, &columns, matrix, &rows, spectrum, noVectors,
                  &one, noVectors, &one, workspace, &workSize, realWork.data(),
                  &info, 1, 1);
  else
    lapack.dgesvd("N", "N", &rows, &columns, matrix, &rows, spectrum, noVectors,
                  &one, noVectors, &one, workspace, &workSize, &info, 1, 1);
  return info;
}
