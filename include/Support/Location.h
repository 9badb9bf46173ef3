//===- Location.h - Locations in run-time errors --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_SUPPORT_LOCATION_H
#define TENSORX_SUPPORT_LOCATION_H

#include "mlir/IR/Location.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tx {

/// `file:line:column`, as a run-time error starts with it.
inline std::string describeLocation(Location loc) {
  auto file = loc->findInstanceOf<FileLineColLoc>();
  if (file)
    return llvm::formatv("{0}:{1}:{2}", file.getFilename().getValue(),
                         file.getLine(), file.getColumn());
  auto name = loc->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "<unknown>";
}

} // namespace mlir::tx

#endif // TENSORX_SUPPORT_LOCATION_H
