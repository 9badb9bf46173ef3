//===- Selections.h - Indices and masks, in upstream ops --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_TXTOLINALG_SELECTIONS_H
#define TENSORX_LIB_CONVERSION_TXTOLINALG_SELECTIONS_H

#include "TxToLinalg/Lowering.h"

namespace mlir::tx {

/// `arith` refuses unsigned types, and no other upstream op that bufferizes can
/// change the sign of a type. The casts cancel in the LLVM dialect.
Value castSign(ImplicitLocOpBuilder &b, Value scalar, Type type);

Index emitCount(ImplicitLocOpBuilder &b, Value mask);

/// Where `condition` holds, asserts that no entry lies outside
/// `[-extent, extent)`.
void assertInRange(ImplicitLocOpBuilder &b, Value indices, const Index &extent,
                   const Condition &condition, StringRef message,
                   const Checks &checks);
/// The same for the index tensors of `selection` that must be in range.
void assertInRange(ImplicitLocOpBuilder &b, const Selection &selection,
                   const Checks &checks);

/// Finds what a selection has at a position.
class SelectionWalker {
public:
  struct Element {
    Shape coordinates;
    /// False for a bad index, and where a filter is false.
    Condition exists;
  };

  /// Lists the places of its masks.
  SelectionWalker(ImplicitLocOpBuilder &b, const Selection &selection);

  Element find(const Shape &position) const;
  Value read(const Selection::Operand &operand, const Shape &position) const;

private:
  ImplicitLocOpBuilder &b;
  const Selection &selection;
  /// For each mask: a row of coordinates for each of its dimensions.
  DenseMap<Value, Value> places;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_TXTOLINALG_SELECTIONS_H
