//===- SolverLibrary.h - Finds a copy of cuSOLVER -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_SOLVERLIBRARY_H
#define TENSORX_RUNTIME_CUDA_SOLVERLIBRARY_H

#include "cuda/Driver.h"

namespace tensorx::runtime {

/// Adds a folder that pip installs into, such as `site-packages`.
void addPackageDirectory(const char *directory);

/// Loads the first copy that passes `trial`, for the rest of the
/// process. Without one, it throws an error that says what to install.
SymbolLookup openSolverLibrary(const LibraryTrial &trial);

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_SOLVERLIBRARY_H
