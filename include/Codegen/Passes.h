//===- Passes.h - Passes that steer code generation -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_CODEGEN_PASSES_H
#define TENSORX_CODEGEN_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tx {

/// A line for each schedule: its name, and when it is chosen.
void listSchedules(raw_ostream &stream);
/// A line for each threshold, as a tuning file in which all is commented out.
void listThresholds(raw_ostream &stream);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tensorx/Codegen/Passes.h.inc"

} // namespace mlir::tx

#endif // TENSORX_CODEGEN_PASSES_H
