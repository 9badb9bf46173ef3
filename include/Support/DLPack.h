//===- DLPack.h - Element types in DLPack's terms -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_SUPPORT_DLPACK_H
#define TENSORX_SUPPORT_DLPACK_H

#include "mlir/IR/Types.h"
#include "tensorx/Runtime.h"

namespace mlir::tx {

DLDataType getDLPackType(Type elementType);
SmallVector<Type> getElementTypes(MLIRContext *context);
/// Null if `dtype` is none of the element types.
Type findElementType(MLIRContext *context, DLDataType dtype);

} // namespace mlir::tx

#endif // TENSORX_SUPPORT_DLPACK_H
