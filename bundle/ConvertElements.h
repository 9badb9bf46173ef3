//===- ConvertElements.h - Conversions as NumPy makes them ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_BUNDLE_CONVERTELEMENTS_H
#define TENSORX_BUNDLE_CONVERTELEMENTS_H

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace tensorx::bundle {

/// A tensor with the elements of `tensor` as `type`, which fuses into its user.
/// Floats round once, a float loses its fraction, and integers wrap. `type`
/// must be complex if the elements are.
mlir::Value convertElements(mlir::ImplicitLocOpBuilder &b, mlir::Value tensor,
                            mlir::Type type);

} // namespace tensorx::bundle

#endif // TENSORX_BUNDLE_CONVERTELEMENTS_H
