//===- TxOps.h - The tx dialect -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TX_IR_TXOPS_H
#define TENSORX_DIALECT_TX_IR_TXOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tensorx/Dialect/Tx/IR/Subscript.h"
#include "tensorx/Support/Storage.h"

namespace mlir::tx {

/// The most inputs of a concat, and the most results of a split.
inline constexpr int64_t kMaxParts = 16384;

/// Whether `type` is one of the element types.
bool isSupportedElementType(Type type);

} // namespace mlir::tx

#include "tensorx/Dialect/Tx/IR/TxDialect.h.inc"
#include "tensorx/Dialect/Tx/IR/TxEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tensorx/Dialect/Tx/IR/TxAttrs.h.inc"

#define GET_OP_CLASSES
#include "tensorx/Dialect/Tx/IR/TxOps.h.inc"

namespace mlir::tx {

/// How the slots of a `tx.set_value` or a `tx.put_along_axis` take updates.
struct UpdateRule {
  template <typename OpT>
  static UpdateRule of(OpT op) {
    return {op.getReduce(), op.getIncludeSelf(), op.getUniqueIndices(),
            op.getDeterministic()};
  }

  Reduction reduce = Reduction::Assign;
  bool includeSelf = true, uniqueIndices = false, deterministic = false;
};

/// Whether scalar ops compute `number` from a `tensor.extract`. It looks at
/// `maxVisited` values at most.
bool isReadFromTensor(Value number, size_t maxVisited = 64);

/// Turns indices of the subscript of `op` into tensors of rank 0. `toTensor`
/// gives null for one that is to stay.
void replaceIndicesByTensors(Operation *op,
                             function_ref<Value(Value)> toTensor);

} // namespace mlir::tx

#endif // TENSORX_DIALECT_TX_IR_TXOPS_H
