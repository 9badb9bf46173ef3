//===- RankKernels.h - The kernels of matrix_rank -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_RANKKERNELS_H
#define TENSORX_RUNTIME_CUDA_RANKKERNELS_H

#include "core/RankSteps.h"
#include "cuda/Kernel.h"

namespace tensorx::runtime {

/// Scaled column-major matrices in global memory, one for each of a chunk.
struct PackedMatrices {
  /// 0 stands for the problem's own input.
  uint64_t address;
  int64_t rows, pitch;
  /// Whether the entries below the diagonal count as 0.
  bool isTriangular;
};

struct RankTable {
  /// Shared memory starts with this much for each thread, for partial sums.
  static constexpr int kPartialsPerNumber = 2;
  /// The lines that a block of reflectColumns or reflectRows takes.
  static constexpr int kColumnsPerBlock = 8, kRowsPerBlock = 16;

  RankProblem problem;
  /// The chunk of matrices that a launch works on.
  int64_t firstMatrix, numMatrices;
  /// The largest magnitude of each. Without it, a kernel finds that itself.
  Global<uint64_t> largest;
  PackedMatrices source, dest;
  /// What countRanks reads, for each matrix: the doubles of a bidiagonal form,
  /// or else `columns` reals of `diagonal` and, if given, of `beside`.
  uint64_t bidiagonal, diagonal, beside;
  /// The step of a reflection, the rows of a slab, and the blocks of a matrix.
  int step, slabRows, blocksPerMatrix;
  /// A TxKernelStatus, and what to record there.
  uint64_t status;
  struct {
    uint64_t forInfinity, forNaN, forBand;
  } messages;
};

/// For each NumberKind. Their kernels:
/// - rankOf4, rankOf8: a thread for each matrix of up to that size, in f64.
///   Only real matrices have the second.
/// - rankInShared, rankInGlobal: a block for each matrix. The second works in
///   `dest`, which has a matrix for each block.
/// - findLargest, pack, countRanks: the steps around a reduction or a solver.
/// - shortenSlabs: the QR triangle of each slab of rows, stacked in `dest`.
/// - reflectColumns, reflectRows: one step on `dest`, by many blocks.
extern const KernelModule kRankKernels[4];

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_RANKKERNELS_H
