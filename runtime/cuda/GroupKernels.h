//===- GroupKernels.h - A stable radix sort, and its groups ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_GROUPKERNELS_H
#define TENSORX_RUNTIME_CUDA_GROUPKERNELS_H

#include "cuda/Kernel.h"

namespace tensorx::runtime {

/// One pass sorts by one digit of the keys, which are the entries' high halves.
struct GroupTable {
  static constexpr int kThreads = 256, kWarps = kThreads / kWarpSize;
  static constexpr int kEntriesPerThread = 8;
  static constexpr int kTile = kThreads * kEntriesPerThread;
  static constexpr int kMaxDigitBits = 9, kMaxDigits = 1 << kMaxDigitBits;
  static constexpr int kSharedBytes =
      kTile * 8 + (kWarps + 1) * kMaxDigits * 4 + kWarps * 4;

  Global<uint64_t> entries, sorted, groups;
  /// For each digit: a number for each tile, and then their total.
  Global<uint32_t> counts;
  int64_t numEntries, numTiles, numKeys;
  int shift, digitBits;
};

/// A pass is countDigits and moveEntries, with a block for each tile, around
/// sumCounts, with one for each digit. findGroups follows the last.
extern const KernelModule kGroupKernels;

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_GROUPKERNELS_H
