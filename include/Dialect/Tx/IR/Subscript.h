//===- Subscript.h - The subscript of tx.set_value ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TX_IR_SUBSCRIPT_H
#define TENSORX_DIALECT_TX_IR_SUBSCRIPT_H

#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/Hashing.h"

#include <array>

namespace mlir::tx {

/// One number of a subscript.
struct SubscriptBound {
  enum class Kind : uint8_t { Absent, Literal, Dynamic };

  static SubscriptBound literal(int64_t value) {
    return {Kind::Literal, value};
  }
  /// Stands for the next of the op's bounds.
  static SubscriptBound dynamic() { return {Kind::Dynamic, 0}; }

  /// A literal if `number` is a constant. Else appends it to `operands`.
  static SubscriptBound get(OpFoldResult number,
                            SmallVectorImpl<Value> &operands);

  bool isAbsent() const { return kind == Kind::Absent; }
  bool isDynamic() const { return kind == Kind::Dynamic; }
  bool operator==(const SubscriptBound &other) const {
    return kind == other.kind && value == other.value;
  }

  Kind kind = Kind::Absent;
  int64_t value = 0;
};

/// What stands between two commas of a subscript.
struct SubscriptEntry {
  enum class Kind : uint8_t { Index, Slice, Ellipsis, NewAxis, Tensor };

  /// `at(...)`, of the next of the op's bounds: an index tensor or a mask.
  static SubscriptEntry tensor() {
    return {Kind::Tensor, {SubscriptBound::dynamic()}};
  }

  /// How many a tensor consumes depends on its type.
  bool consumesDimension() const {
    return kind == Kind::Index || kind == Kind::Slice;
  }
  bool operator==(const SubscriptEntry &other) const {
    return kind == other.kind && bounds == other.bounds;
  }

  Kind kind = Kind::Slice;
  /// The start, end and step of a slice. An index or a tensor uses only the
  /// first.
  std::array<SubscriptBound, 3> bounds = {};
};

llvm::hash_code hash_value(const SubscriptEntry &entry); // NOLINT: found by ADL

/// A selection in the form of Paddle's `set_value` operator.
struct PaddleSlice {
  /// The dimensions that are sliced, each with a start, an end and a step.
  /// `steps` may be empty, for steps of 1.
  SmallVector<int64_t> axes;
  SmallVector<OpFoldResult> starts, ends, steps;
  /// Those of `axes` that are indexed by their start, and so dropped.
  SmallVector<int64_t> decreaseAxes;
  /// For each `newaxis`, the dimension that it stands before. One that is not
  /// below the rank stands last.
  SmallVector<int64_t> noneAxes;

  /// Checks the form against a tensor of `rank`. The builder needs a valid
  /// form, so call this first on one that came from a user.
  LogicalResult verify(int64_t rank,
                       function_ref<InFlightDiagnostic()> emitError) const;
};

/// A selection in the form of Paddle's `index_put` operator.
struct PaddleIndices {
  /// Index tensors and masks, for the leading dimensions.
  SmallVector<Value> indices;
  /// Whether `tx.set_value` adds.
  bool accumulate = false;
};

} // namespace mlir::tx

#endif // TENSORX_DIALECT_TX_IR_SUBSCRIPT_H
