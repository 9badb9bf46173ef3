//===- Launches.h - Launches as runtime calls -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_GPUTORUNTIME_LAUNCHES_H
#define TENSORX_LIB_CONVERSION_GPUTORUNTIME_LAUNCHES_H

#include "Codegen/Host/HostModule.h"
#include "Codegen/Kernel/Elements.h"

namespace mlir::tx {

/// Replaces each `gpu.launch_func` by a call that launches a kernel of `blob`.
LogicalResult lowerLaunches(HostModule &host, LLVM::GlobalOp blob);

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_GPUTORUNTIME_LAUNCHES_H
