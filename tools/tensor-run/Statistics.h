//===- Statistics.h - What --statistics prints ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_TOOLS_TENSOR_RUN_STATISTICS_H
#define TENSORX_TOOLS_TENSOR_RUN_STATISTICS_H

#include "tensorx/Runtime.h"

#include <string>

namespace mlir::tx {

void startStatistics(TxContext &context);
/// A line of `name: count` for each.
std::string finishStatistics(const TxContext &context);

} // namespace mlir::tx

#endif // TENSORX_TOOLS_TENSOR_RUN_STATISTICS_H
