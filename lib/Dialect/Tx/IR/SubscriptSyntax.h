//===- SubscriptSyntax.h - The custom<Subscript> directive ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_DIALECT_TX_IR_SUBSCRIPTSYNTAX_H
#define TENSORX_LIB_DIALECT_TX_IR_SUBSCRIPTSYNTAX_H

#include "tensorx/Dialect/Tx/IR/TxOps.h"

namespace mlir::tx {

ParseResult
parseSubscript(OpAsmParser &parser,
               SmallVectorImpl<OpAsmParser::UnresolvedOperand> &bounds,
               SmallVectorImpl<Type> &types, SubscriptAttr &subscript);

void printSubscript(OpAsmPrinter &printer, Operation *op, ValueRange bounds,
                    TypeRange types, SubscriptAttr subscript);

} // namespace mlir::tx

#endif // TENSORX_LIB_DIALECT_TX_IR_SUBSCRIPTSYNTAX_H
