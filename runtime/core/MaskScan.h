//===- MaskScan.h - The places of a mask, as a problem ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Kernels include this file, so it needs no library.
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_MASKSCAN_H
#define TENSORX_RUNTIME_CORE_MASKSCAN_H

#include "core/Inline.h"

#include <stdint.h>

namespace tensorx::runtime {

/// A tensor's elements in row-major order. Dimensions that continue each other
/// are merged, and strides are in bytes.
struct FlatView {
  static constexpr int kMaxRank = 16;

  TX_INLINE uint64_t getAddress(int64_t position) const {
    uint64_t found = address;
    for (int dim = rank - 1; dim > 0; --dim) {
      int64_t rest = position / sizes[dim];
      found += (position - rest * sizes[dim]) * strides[dim];
      position = rest;
    }
    return found + position * strides[0];
  }

  uint64_t address;
  /// At least 1.
  int rank;
  int64_t sizes[kMaxRank], strides[kMaxRank];
};

/// What txScanMask is asked.
struct MaskScan {
  FlatView mask, source;
  int64_t numEntries;
  /// Of an element of the source, or 0 for coordinates.
  int elementBytes;
  /// The mask's own dimensions.
  int rank;
  int64_t extents[FlatView::kMaxRank];
  /// The result has room for `capacity` places, which lie `step` bytes apart.
  /// The coordinates of one lie `pitch` bytes apart.
  uint64_t result;
  int64_t capacity, step, pitch;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_MASKSCAN_H
