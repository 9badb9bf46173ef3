//===- PieceGroup.h - Pieces that one kernel can run ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_COMMON_PIECEGROUP_H
#define TENSORX_LIB_CONVERSION_COMMON_PIECEGROUP_H

#include "Common/ArgumentTable.h"
#include "Common/Formula.h"

namespace mlir::tx {

/// Pieces with equivalent formulas, as jobs of one form. Pieces of one shape
/// that read the same elements become one job with several outputs.
class PieceGroup {
public:
  /// `isNeeded` may leave out the work of an op, at run time too.
  static SmallVector<PieceGroup, 0>
  collect(ImplicitLocOpBuilder &b, ArrayRef<txplan::AssembleOp> ops,
          function_ref<Condition(txplan::AssembleOp)> isNeeded = {});

  StringRef getName() const { return formula.isMove() ? "move" : "compute"; }

  /// In a kernel: arranges the loaded job if the host has not, and binds what
  /// the formula captures.
  void enter(ImplicitLocOpBuilder &b, Job &job);

  /// The source whose order decides whether a job is a transposition, if any
  /// job may be one.
  std::optional<unsigned> findTransposedSource() const;

  Formula formula;
  /// Once arranged, a nest is collapsed and walks its destination upward. The
  /// extras are the formula's words.
  SmallVector<Job, 0> jobs;
  /// False for many dynamic pieces, so that the host code of each stays short.
  bool isArranged = false;

private:
  explicit PieceGroup(Formula formula) : formula(std::move(formula)) {}

  void arrange(LoopNest &nest) const;
  void unify();

  bool hasStridedDest = false, mayDescend = false;
  /// Whether a source may be contiguous along another loop than its output.
  bool mayTranspose = false;
};

/// Moves the loop along which `access` is contiguous to the last place but one,
/// and tells whether there is one while the last loop is not.
Condition findTransposition(LoopNest &nest, unsigned access, int64_t bytes);

/// Turns the last two loops into loops over squares, with a counter for each,
/// and pushes them as they were. A rest of up to `slack` trips gets no square.
Job cutIntoSquares(Job job, int64_t side, int64_t slack = 0);

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_COMMON_PIECEGROUP_H
