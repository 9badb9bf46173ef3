//===- Compile.h - Compiles source text without Python's lock -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_PYTHON_NATIVE_COMPILE_H
#define TENSORX_PYTHON_NATIVE_COMPILE_H

#include <optional>
#include <string>
#include <vector>

namespace tensorx::python {

struct Request {
  /// MLIR text or bytecode, and the file name that its locations get.
  std::string source, name;
  /// Empty for the CPU.
  std::string chip;
  bool fullRankSolver;
  /// The only function to compile, and those of its arguments and results,
  /// numbered in a row, that are to be marked `tx.strided`.
  std::optional<std::string> entry;
  std::vector<unsigned> strided;
};

/// Returns object files, or throws the diagnostics.
std::vector<std::string> compile(const Request &request);

} // namespace tensorx::python

#endif // TENSORX_PYTHON_NATIVE_COMPILE_H
