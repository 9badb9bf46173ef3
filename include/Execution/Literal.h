//===- Literal.h - Values as text -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_EXECUTION_LITERAL_H
#define TENSORX_EXECUTION_LITERAL_H

#include "tensorx/Support/Array.h"

namespace mlir::tx {

/// Parses a value of the tensor or scalar type `expected`: a number, which also
/// serves for a tensor of rank 0, or `dense<...> : tensor<...>`.
llvm::Expected<Array> parseLiteral(StringRef text, Type expected);

/// Prints MLIR's syntax with the shortest digits that read back exactly, and
/// with `nan` and `inf` by name.
void printLiteral(raw_ostream &stream, const Array &array);

} // namespace mlir::tx

#endif // TENSORX_EXECUTION_LITERAL_H
