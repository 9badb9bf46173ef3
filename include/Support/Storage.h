//===- Storage.h - How tensors lie in memory ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_SUPPORT_STORAGE_H
#define TENSORX_SUPPORT_STORAGE_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tx {

inline constexpr int64_t kMaxRank = 16;
/// A tensor's size stays below this, with empty dimensions counted as 1.
inline constexpr int64_t kMaxBytes = int64_t(1) << 62;

/// The bytes that one element takes in memory: 1 for `i1`, 8 for `index`.
int64_t getStorageBytes(Type elementType);

} // namespace mlir::tx

#endif // TENSORX_SUPPORT_STORAGE_H
