//===- Tools.h - The tools' main functions --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_TOOLS_TOOLS_H
#define TENSORX_TOOLS_TOOLS_H

// They have names, so that the wheel can hold them all in one library.

namespace tensorx::tools {

int tensorCompile(int argc, char **argv);
int tensorLspServer(int argc, char **argv);
int tensorOpt(int argc, char **argv);
int tensorRun(int argc, char **argv);

} // namespace tensorx::tools

#endif // TENSORX_TOOLS_TOOLS_H
