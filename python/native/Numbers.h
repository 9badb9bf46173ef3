//===- Numbers.h - Python numbers as scalar arguments and results ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_PYTHON_NATIVE_NUMBERS_H
#define TENSORX_PYTHON_NATIVE_NUMBERS_H

#include "Arrays.h"

namespace tensorx::python {

/// Makes the operand a host scalar of `dtype`, with room for its value.
void makeScalar(Operand &operand, DLDataType dtype);
/// Also stores its object there. Floats round, and integers must fit. If it
/// `converts`, an integer drops a fraction, and a truth value is any number.
void storeNumber(Operand &operand, DLDataType dtype, bool converts);
nb::object loadNumber(const Operand &operand);

} // namespace tensorx::python

#endif // TENSORX_PYTHON_NATIVE_NUMBERS_H
