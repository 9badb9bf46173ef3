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
/// The destination, the value, and each number that is given.
struct SetValue {
  struct Entry {
    enum class Kind : uint8_t { Index, Slice, Ellipsis, NewAxis } kind;
    std::array<bool, 3> isGiven;
  };
  std::vector<Entry> subscript;
};
/// The destination, the value, the starts, the ends and the steps.
struct SetPaddleSlice {
  std::vector<int64_t> axes, decreaseAxes, noneAxes;
};
/// The destination, the indices and the values.
struct PutAlongAxis {
  int64_t axis;
  std::string reduce;
  bool includeSelf, broadcast, uniqueIndices, deterministic;
};
/// The input, and each tolerance that it has.
struct MatrixRank {
  bool hasTol, hasAtol, hasRtol, hermitian;
};
using Op = std::variant<Concat, Split, SetValue, SetPaddleSlice, PutAlongAxis,
                        MatrixRank>;

/// The most inputs of a concat, and the most results of a split.
int64_t getMaxParts();

/// The bytecode of a function that runs `op` on any shapes. On failure, it
/// gives nothing, and sets `error`.
std::optional<std::string> writeProgram(const OpCall &call, const Op &op,
                                        std::string &error);

} // namespace tensorx::bundle

#endif // TENSORX_BUNDLE_OPPROGRAM_H
