//===- NarrowFloats.h - bf16 and fp8 as integers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_NARROWFLOATS_H
#define TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_NARROWFLOATS_H

// LLVM has no fp8, and its bf16 needs helpers that older C runtimes lack.

#include "mlir/IR/Builders.h"

namespace mlir::txplan {

/// Whether `type` is `bf16` or an fp8 type.
bool isNarrowFloat(Type type);

/// Widens a narrow float to `f32`, exactly.
Value emitWiden(ImplicitLocOpBuilder &b, Value narrow);

/// Rounds an `f32` to the nearest value of the narrow `type`, ties to even.
Value emitNarrow(ImplicitLocOpBuilder &b, Value single, FloatType type);

/// Rounds an `f64` to `f32` so that a second rounding, to fewer bits, gives
/// what one direct rounding would.
Value emitRoundToOdd(ImplicitLocOpBuilder &b, Value wide);

} // namespace mlir::txplan

#endif // TENSORX_LIB_DIALECT_TXPLAN_TRANSFORMS_NARROWFLOATS_H
