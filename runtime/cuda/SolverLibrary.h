//===- SolverLibrary.h - Finds a copy of cuSOLVER -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_SOLVERLIBRARY_H
#define TENSORX_RUNTIME_CUDA_SOLVERLIBRARY_H

#include "core/SharedLibrary.h"

namespace tensorx::runtime {

/// Adds a folder that pip installs into, such as `site-packages`.
void addPackageDirectory(const char *directory);

/// Loads the first copy that has every function in use, for the rest of the
/// process. Without one, it throws an error that says what to install.
SymbolLookup openSolverLibrary();

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_SOLVERLIBRARY_H
