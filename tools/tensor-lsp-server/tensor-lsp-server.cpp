//===- tensor-lsp-server.cpp - The language server ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tools.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "tensorx/InitAll.h"
#include "tensorx/Support/Array.h"
#include "tensorx/Support/Tool.h"
#include "llvm/Support/InitLLVM.h"

#include <cstdio>
#include <cstdlib>

using namespace mlir;

static bool hasServed = false;

/// Upstream's options are local to its main function, which exits on a wrong
/// one without calling it an error.
static void reportEarlyExit(int status, void *) {
  if (status != 0 && !hasServed)
    std::fputs("error: invalid command line: see --help\n", stderr);
}

int tensorx::tools::tensorLspServer(int argc, char **argv) {
  llvm::InitLLVM process(argc, argv);
  tx::installErrorHandlers();
  tx::hideOptions();
  on_exit(reportEarlyExit, nullptr);

  DialectRegistry registry;
  tx::registerDialects(registry);
  LogicalResult result = MlirLspServerMain(argc, argv, registry);
  hasServed = true;
  if (failed(result))
    return tx::reportError(
        tx::makeError("the client left without a shutdown request"));
  return 0;
}
