//===- Weave.h - A concat, seen from its result ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_KERNEL_WEAVE_H
#define TENSORX_LIB_CODEGEN_KERNEL_WEAVE_H

#include "Codegen/Kernel/LoopNest.h"

namespace mlir::tx {

/// An assemble whose pieces are rows of contiguous bytes, and stand side by
/// side in the rows of the destination. Where they are narrow, it pays to write
/// the destination in order, and not piece by piece. All numbers are bytes.
struct Weave {
  struct Part {
    Index address, pitch;
    /// Where the part lies in a row of the destination.
    Index start, width;
  };

  /// Gives nothing if the op certainly has another form.
  static std::optional<Weave> match(ImplicitLocOpBuilder &b,
                                    txplan::AssembleOp op);

  /// Whether the op has this form, given its extents and strides.
  Condition holds = true;
  int64_t elementBytes = 0;
  Index address, pitch, width, numRows;
  SmallVector<Part, 0> parts;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_KERNEL_WEAVE_H
