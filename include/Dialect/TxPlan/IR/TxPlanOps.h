//===- TxPlanOps.h - The internal txplan dialect --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TXPLAN_IR_TXPLANOPS_H
#define TENSORX_DIALECT_TXPLAN_IR_TXPLANOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tensorx/Dialect/TxPlan/IR/TxPlanDialect.h.inc"
#include "tensorx/Dialect/TxPlan/IR/TxPlanEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tensorx/Dialect/TxPlan/IR/TxPlanAttrs.h.inc"

#include "tensorx/Dialect/TxPlan/IR/TxPlanInterfaces.h.inc"

#define GET_OP_CLASSES
#include "tensorx/Dialect/TxPlan/IR/TxPlanOps.h.inc"

namespace mlir::txplan {

/// Marks an exported function of which some tensor is marked to live on the
/// host.
inline constexpr StringLiteral kHasHostTensorsAttrName =
    "txplan.has_host_tensors";

/// The type that a scalar body sees for an element of `buffer`. It is signless,
/// since `arith` takes no unsigned types.
Type getBodyType(Type buffer);

/// Where a memref lives. One without a memory space is on the host.
Memory getMemory(Value buffer);

/// The `origin` of the `txplan.view` that `buffer` is, or else null.
Attribute getOrigin(Value buffer);

/// One argument or result of an exported function.
struct Parameter {
  Type type;
  bool isStrided = false;
  /// As marked by `tx.device`. Scalars are always on the host.
  std::optional<Memory> memory;
  /// The result that an argument holds, or the argument that holds a result.
  std::optional<unsigned> inPlace;
};

/// The arguments of `op`, then its results.
SmallVector<Parameter> getParameters(ExportOp op);

} // namespace mlir::txplan

#endif // TENSORX_DIALECT_TXPLAN_IR_TXPLANOPS_H
