//===- BufferTypes.h - Settles the types of buffers early -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_BUFFERTYPES_H
#define TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_BUFFERTYPES_H

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"

namespace mlir::txplan {

/// Upstream infers a buffer's type along every path through loops and branches,
/// in exponential time. This states the type of all that is yielded or
/// detached, in the IR. Run it after the analysis, and before the rewrite.
LogicalResult pinBufferTypes(Operation *root,
                             const bufferization::BufferizationOptions &options,
                             const bufferization::BufferizationState &state);

} // namespace mlir::txplan

#endif // TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_BUFFERTYPES_H
