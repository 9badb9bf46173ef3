//===- Reductions.cpp - LAPACK's Householder reductions -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/Reductions.h"

#include "cpu/Lapack.h"

#include <complex>

using namespace tensorx::runtime;

namespace {
/// The routines of one kind of number. Fortran passes the lengths of character
/// arguments last.
struct Routines {
  Routines(const std::string &prefix, const std::string &symmetry) {
    const SymbolLookup &lookup = openLapack();
    bindRequired(geqrf, lookup, (prefix + "geqrf_").c_str());
    bindRequired(gebrd, lookup, (prefix + "gebrd_").c_str());
    bindRequired(sytrd, lookup, (prefix + symmetry + "trd_").c_str());
  }

  static const Routines &get(NumberKind kind) {
    static const Routines all[] = {
        {"s", "sy"}, {"d", "sy"}, {"c", "he"}, {"z", "he"}};
    return all[int(kind)];
  }

  void (*geqrf)(const int *, const int *, void *, const int *, void *, void *,
                const int *, int *);
  void (*gebrd)(const int *, const int *, void *, const int *, void *, void *,
                void *, void *, void *, const int *, int *);
  void (*sytrd)(const char *, const int *, void *, const int *, void *, void *,
                void *, void *, const int *, int *, size_t);
};

/// Room for the factors of the reflections, and for LAPACK's blocks.
struct Workspace {
  Workspace(const LapackMatrix &matrix, int64_t length)
      : size(static_cast<int>(std::min<int64_t>(length * kBlock, INT32_MAX))),
        factors(2 * size_t(matrix.columns)),
        blocks(size * getBytes(matrix.kind) / sizeof(double) + 1) {}

  void check() const {
    if (info != 0)
      fail(TxErrorBackend, "LAPACK failed with info ", info);
  }

  static constexpr int64_t kBlock = 32;
  int size, info = 0;
  std::vector<std::complex<double>> factors;
  std::vector<double> blocks;
};
} // namespace

void LapackMatrix::triangularize() const {
  Workspace work(*this, columns);
  Routines::get(kind).geqrf(&rows, &columns, entries, &pitch,
                            work.factors.data(), work.blocks.data(), &work.size,
                            &work.info);
  work.check();
}

void LapackMatrix::bidiagonalize(void *diagonal, void *beside) const {
  Workspace work(*this, int64_t(rows) + columns);
  Routines::get(kind).gebrd(&rows, &columns, entries, &pitch, diagonal, beside,
                            work.factors.data(), work.factors.data() + columns,
                            work.blocks.data(), &work.size, &work.info);
  work.check();
}

void LapackMatrix::tridiagonalize(void *diagonal, void *beside) const {
  Workspace work(*this, rows);
  Routines::get(kind).sytrd("L", &rows, entries, &pitch, diagonal, beside,
                            work.factors.data(), work.blocks.data(), &work.size,
                            &work.info, 1);
  work.check();
}
