//===- Npy.h - NumPy's .npy format ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_EXECUTION_NPY_H
#define TENSORX_EXECUTION_NPY_H

#include "tensorx/Support/Array.h"

#include <istream>

namespace mlir::tx {

/// Reads a value of the tensor or scalar type `expected`, from formats 1 to 3,
/// in either order and byte order. bf16 and fp8 are unsigned integers of their
/// width, or what NumPy saves for `ml_dtypes` arrays.
llvm::Expected<Array> readNpy(std::istream &file, Type expected);

/// Writes bf16 and fp8 as unsigned integers of their width.
void writeNpy(raw_ostream &file, const Array &array);

} // namespace mlir::tx

#endif // TENSORX_EXECUTION_NPY_H
