//===- Header.h - The C header of a compiled library ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_TOOLS_TENSOR_COMPILE_HEADER_H
#define TENSORX_TOOLS_TENSOR_COMPILE_HEADER_H

#include "mlir/IR/BuiltinOps.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {

/// Declares the public functions of a module, under one prefix.
class Header {
public:
  /// `name` may be any text.
  Header(ModuleOp module, StringRef name);

  /// The name under which the library must export its `TxModule`.
  std::string getModuleSymbol() const { return prefix + "_module"; }
  void print(raw_ostream &stream, Target target) const;

private:
  ModuleOp module;
  std::string prefix;
};

} // namespace mlir::tx

#endif // TENSORX_TOOLS_TENSOR_COMPILE_HEADER_H
