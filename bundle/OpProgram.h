//===- OpProgram.h - The program of one op, for the Python package --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_BUNDLE_OPPROGRAM_H
#define TENSORX_BUNDLE_OPPROGRAM_H

#include "tensorx/Runtime.h"

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tensorx::bundle {

/// All about an array but its shape and its memory.
struct Form {
  DLDataType dtype;
  int32_t rank;
  bool isStrided, isOnHost;
};

struct OpCall {
  /// Of the function, and of its location.
  std::string name;
  /// A number has no form, and neither has a result that the caller does not
  /// give.
  std::vector<std::optional<Form>> arguments, results;
  /// Whether the first argument holds the result.
  bool isInPlace;
};

// Each op is followed by the arguments that it takes.

/// The inputs.
struct Concat {
  int64_t axis;
};
/// The input, and each size.
struct Split {
  int64_t axis;
};
/// Each number that is given, and each tensor, is an argument.
struct SubscriptEntry {
  enum class Kind : uint8_t { Index, Slice, Ellipsis, NewAxis, Tensor } kind;
  std::array<bool, 3> isGiven;
};

/// How slots take their updates.
struct Update {
  std::string reduce;
  bool includeSelf, uniqueIndices, deterministic;
};

/// The source, and the subscript's.
struct GetValue {
  std::vector<SubscriptEntry> subscript;
  std::string outOfRange;
};

/// The destination, the value, and the subscript's.
struct SetValue {
  std::vector<SubscriptEntry> subscript;
  Update update;
  std::string outOfRange;
};

/// The destination, the value, the starts, the ends and the steps.
struct SetPaddleSlice {
  std::vector<int64_t> axes, decreaseAxes, noneAxes;
  Update update;
};

/// The source and the indices.
struct TakeAlongAxis {
  int64_t axis;
  bool broadcast;
  std::string outOfRange;
};

/// The destination, the indices and the values.
struct PutAlongAxis {
  int64_t axis;
  bool broadcast;
  Update update;
  std::string outOfRange;
};

/// The input, and each tolerance that it has.
struct MatrixRank {
  bool hasTol, hasAtol, hasRtol, hermitian;
};
using Op = std::variant<Concat, Split, GetValue, SetValue, SetPaddleSlice,
                        TakeAlongAxis, PutAlongAxis, MatrixRank>;

/// The most inputs of a concat, and the most results of a split.
int64_t getMaxParts();

/// The bytecode of a function that runs `op` on any shapes. On failure, it
/// gives nothing, and sets `error`.
std::optional<std::string> writeProgram(const OpCall &call, const Op &op,
                                        std::string &error);

} // namespace tensorx::bundle

#endif // TENSORX_BUNDLE_OPPROGRAM_H
