//===- Tool.h - What the command-line tools share -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_SUPPORT_TOOL_H
#define TENSORX_SUPPORT_TOOL_H

// On bad input of any kind, a tool prints a line with `error:` and exits with
// status 1.

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tx {

/// Extends that rule to running out of memory or stack, and to LLVM's fatal
/// errors. Call it from the main thread, after `InitLLVM`.
void installErrorHandlers();

/// Prints `error`, with a prefix unless it has a location. Returns status 1.
int reportError(llvm::Error error);

/// Moves the options registered so far from `--help` to `--help-hidden`, except
/// for those named in `shown`. They all still parse.
void hideOptions(ArrayRef<StringRef> shown = {});

llvm::Error parseCommandLine(int argc, char **argv, StringRef overview);

/// Opens MLIR text or bytecode. `-` is the standard input.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> openSource(StringRef path);
/// The same, for a file that has been read.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
decodeSource(std::unique_ptr<llvm::MemoryBuffer> file);

/// Writes each file with `emit`. On failure, none is created or changed.
llvm::Error writeFiles(ArrayRef<std::string> paths,
                       function_ref<void(size_t, raw_ostream &)> emit);

} // namespace mlir::tx

#endif // TENSORX_SUPPORT_TOOL_H
