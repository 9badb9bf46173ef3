//===- Indexing.h - Naive reads and writes of selected elements -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_REFERENCE_INDEXING_H
#define TENSORX_LIB_REFERENCE_INDEXING_H

#include "Semantics.h"
#include "llvm/ADT/APSInt.h"

#include <functional>

namespace mlir::tx::reference {

inline int64_t wrap(int64_t index, int64_t extent) {
  return index < 0 ? index + extent : index;
}

bool broadcastsTo(ArrayRef<int64_t> from, ArrayRef<int64_t> to);

/// The first entry outside `[-extent, extent)`.
std::optional<APSInt> findBadIndex(const Array &indices, int64_t extent);

/// The coordinate that the entry at `position` stands for, unless it is
/// skipped.
std::optional<int64_t> confine(const Array &indices, ArrayRef<int64_t> position,
                               int64_t extent, OutOfRange outOfRange);

/// The positions of the true entries, in row-major order.
SmallVector<Position, 0> listPlaces(const Array &mask);

struct Selected {
  Position shape;
  /// The number of the element that a position selects, unless it is skipped.
  std::function<std::optional<int64_t>(const Position &)> find;
};

/// Skipped positions read zero.
llvm::Expected<Array> read(const Array &source, const Selected &selected);

llvm::Expected<Array> update(const Array &dest, const Selected &selected,
                             const Array &values, const UpdateRule &rule);

} // namespace mlir::tx::reference

#endif // TENSORX_LIB_REFERENCE_INDEXING_H
