//===- Header.cpp - The C header of a compiled library --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Header.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "tensorx/Runtime.h"
#include "tensorx/Support/Location.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::tx;

static std::string toIdentifier(StringRef text) {
  std::string identifier;
  for (char letter : text)
    identifier += llvm::isAlnum(letter) ? letter : '_';
  return identifier;
}

/// Quotes `text` for a line comment, which a line break would end. The closing
/// quote keeps a backslash or a trigraph from joining the next line to it.
static std::string quote(StringRef text) {
  std::string quoted;
  llvm::raw_string_ostream(quoted).write_escaped(text);
  return '"' + quoted + '"';
}

Header::Header(ModuleOp module, StringRef name)
    : module(module), prefix(toIdentifier(name)) {
  if (prefix.empty() || !llvm::isAlpha(prefix.front()))
    prefix.insert(0, "lib");
}

/// Functions that are named like identifiers get their names first, so that
/// adding an oddly named one renames none of them.
static SmallVector<std::string> chooseNames(ArrayRef<func::FuncOp> functions) {
  llvm::StringSet<> taken = {"module"};
  SmallVector<std::string> names(functions.size());
  for (bool isExact : {true, false}) {
    for (auto [position, name] : llvm::enumerate(names)) {
      StringRef given = func::FuncOp(functions[position]).getName();
      std::string stem = toIdentifier(given);
      if ((stem == given && given != "module") != isExact)
        continue;
      name = stem;
      for (int suffix = 2; !taken.insert(name).second; ++suffix)
        name = stem + "_" + std::to_string(suffix);
    }
  }
  return names;
}

static void describeParameter(raw_ostream &stream, StringRef array,
                              unsigned position, Type type,
                              DictionaryAttr attributes) {
  stream << "//   " << array << '[' << position << "]: " << type;
  for (NamedAttribute attribute :
       attributes ? attributes.getValue() : ArrayRef<NamedAttribute>()) {
    if (!llvm::is_contained({"tx.in_place", "tx.strided", "tx.device"},
                            attribute.getName().strref()))
      continue;
    stream << ", " << attribute.getName().strref();
    if (!isa<UnitAttr>(attribute.getValue()))
      attribute.getValue().print(stream << " = ", /*elideType=*/true);
  }
  stream << '\n';
}

static void describeFunction(raw_ostream &stream, func::FuncOp function) {
  stream << "\n// " << quote(function.getName()) << ", from "
         << quote(describeLocation(function.getLoc())) << '\n';
  for (auto [position, type] : llvm::enumerate(function.getArgumentTypes()))
    describeParameter(stream, "arguments", position, type,
                      function.getArgAttrDict(position));
  for (auto [position, type] : llvm::enumerate(function.getResultTypes()))
    describeParameter(stream, "results", position, type,
                      function.getResultAttrDict(position));
}

void Header::print(raw_ostream &stream, Target target) const {
  StringRef contextTarget = target == Target::Cpu    ? "TxTargetCpu"
                            : target == Target::Cuda ? "TxTargetCuda"
                                                     : "TxTargetCudaEmulated";
  stream << llvm::formatv(
      R"(// Written by tensor-compile, for contexts of {0}.
// Pass these functions to txResultShapes and txCall.

#ifndef TENSORX_LIBRARY_{1}
#define TENSORX_LIBRARY_{1}

#include "tensorx/Runtime.h"

#if TX_ABI_VERSION < {2}
#error "this library needs a TensorX runtime with ABI version {2} or later"
#endif

#ifdef __cplusplus
extern "C" {{
#endif

extern const TxModule {3};
)",
      contextTarget, prefix, TX_ABI_VERSION, getModuleSymbol());

  // The module lists its functions in this order.
  auto functions = llvm::filter_to_vector(
      ModuleOp(module).getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.isPublic(); });
  for (auto [position, function, name] :
       llvm::enumerate(functions, chooseNames(functions))) {
    describeFunction(stream, function);
    stream << llvm::formatv("static inline const TxFunction *{0}_{1}(void) {{\n"
                            "  return &{2}.functions[{3}];\n}\n",
                            prefix, name, getModuleSymbol(), position);
  }
  stream << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
}
