//===- Main.cpp - Starts the tool that TENSORX_TOOL names -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tools.h"

int main(int argc, char **argv) {
  return tensorx::tools::TENSORX_TOOL(argc, argv);
}
