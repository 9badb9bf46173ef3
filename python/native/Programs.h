//===- Programs.h - Binds the builders of the ops' programs ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_PYTHON_NATIVE_PROGRAMS_H
#define TENSORX_PYTHON_NATIVE_PROGRAMS_H

#include <nanobind/nanobind.h>

namespace tensorx::python {

void definePrograms(nanobind::module_ &module);

} // namespace tensorx::python

#endif // TENSORX_PYTHON_NATIVE_PROGRAMS_H
