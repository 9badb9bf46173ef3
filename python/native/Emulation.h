//===- Emulation.h - Runs GPU calls on the emulator -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_PYTHON_NATIVE_EMULATION_H
#define TENSORX_PYTHON_NATIVE_EMULATION_H

// For tests on a machine with no GPU. They make their arrays and streams with
// the emulator's own driver functions.

#include "tensorx/Runtime.h"

#include <nanobind/nanobind.h>

namespace tensorx::python {

/// What "cuda" means in this process.
TxTarget getGpuTarget();

void defineEmulation(nanobind::module_ &module);

} // namespace tensorx::python

#endif // TENSORX_PYTHON_NATIVE_EMULATION_H
