//===- FlatLoop.h - Several loops, walked as one ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_KERNEL_FLATLOOP_H
#define TENSORX_LIB_CODEGEN_KERNEL_FLATLOOP_H

#include "Codegen/Kernel/LoopNest.h"

namespace mlir::tx {

/// Loops whose trips are numbered in row-major order. A cursor advances along
/// them as along the innermost, and is corrected where it is used. So code that
/// is written for one loop serves several, and pays only if they do not merge.
class FlatLoop {
public:
  FlatLoop() = default;
  /// Replaces `count` loops of `nest`, from `first` on, by one.
  FlatLoop(LoopNest &nest, unsigned first, unsigned count);

  /// Whether no cursor ever needs a correction.
  bool isEven() const { return seams.empty(); }
  /// A number that a power of two divides if it divides each correction.
  Index getSkew(unsigned access) const;

  Shape pack() const;
  /// The same loop in a kernel, given the words of `pack`.
  FlatLoop unpack(ArrayRef<Index> words) const;
  /// `cursor` has advanced by `position` trips.
  Cursor correct(ImplicitLocOpBuilder &b, Cursor cursor,
                 const Index &position) const;

private:
  /// After each `size` trips, the accesses jump by `strides`. A size of 0 says
  /// that they do not.
  SmallVector<Loop, 0> seams;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_KERNEL_FLATLOOP_H
