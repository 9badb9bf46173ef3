//===- TxPlanInterfaces.td - What passes ask of a plan op -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TXPLAN_IR_TXPLANINTERFACES_TD
#define TENSORX_DIALECT_TXPLAN_IR_TXPLANINTERFACES_TD

include "mlir/Interfaces/DestinationStyleOpInterface.td"

def PlanOpInterface
    : OpInterface<"PlanOpInterface", [DestinationStyleOpInterface]> {
  let cppNamespace = "::mlir::txplan";
  let description = [{
    An op that reads sources and writes one destination, on tensors or memrefs.
    Passes ask these questions, and keep no lists of ops.
  }];
  let methods = [
    InterfaceMethod<"The tensor or memref that is written.",
      "::mlir::OpOperand &", "getDestMutable">,
    InterfaceMethod<"Whether no old element of the destination remains.",
      "bool", "getOverwrites">,
    InterfaceMethod<"Whether it does more with its sources than move them.",
      "bool", "computes", (ins), [{}], [{ return true; }]>,
    InterfaceMethod<[{
        Whether a source may live in another memory than the destination, so
        that only its windows are transferred.
      }], "bool", "transfersWindows", (ins), [{}], [{ return false; }]>,
    InterfaceMethod<[{
        The loops and the windows that they walk. An op that the runtime
        computes has none.
      }], "::llvm::SmallVector<::mlir::txplan::PieceAttr>", "getWindows", (ins),
      [{}], [{ return {}; }]>,
    InterfaceMethod<"Whether a schedule generates its kernels.",
      "bool", "isGenerated", (ins), [{}], [{ return true; }]>
  ];
  let extraClassDeclaration = [{
    ::mlir::Value getDest() { return getDestMutable().get(); }
    /// The tensors or memrefs that are read, apart from the destination.
    ::llvm::SmallVector<::mlir::Value> getReads();
  }];
}

#endif // TENSORX_DIALECT_TXPLAN_IR_TXPLANINTERFACES_TD
