//===- FuzzSubscript.cpp - Fuzzes the subscript parser and its rules ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/DebugStringHelper.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"

using namespace mlir;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  // With these, the text could leave the subscript for upstream's parsers.
  StringRef subscript(data, size);
  if (subscript.find_first_of(StringRef("]\0", 2)) != StringRef::npos)
    return -1;
  // A context never frees the attributes that it has seen.
  constexpr int kRunsPerContext = 20000;
  static std::optional<MLIRContext> context;
  if (static int runs = 0; runs++ % kRunsPerContext == 0) {
    context.emplace(MLIRContext::Threading::DISABLED);
    context->loadDialect<tx::TxDialect>();
    context->getDiagEngine().registerHandler([](Diagnostic &) {});
  }

  std::string text =
      ("%v, %x, %n = builtin.unrealized_conversion_cast to "
       "tensor<1x?xf32>, tensor<4x?x0x7xf32>, index\n"
       "%r = tx.set_value %v into %x[" +
       subscript + "\n] : tensor<1x?xf32> into tensor<4x?x0x7xf32>")
          .str();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &*context);
  if (!module)
    return 0;
  std::string printed = debugString(*module->getOperation());
  OwningOpRef<ModuleOp> again = parseSourceString<ModuleOp>(printed, &*context);
  if (!again || debugString(*again->getOperation()) != printed)
    std::abort();
  return 0;
}
