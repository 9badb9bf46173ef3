//===- Selection.cpp - The elements that an indexing op picks -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Dialect/Tx/IR/Selection.h"

using namespace mlir;
using namespace mlir::tx;

Selection::Operand tx::alignTo(Value tensor, unsigned end) {
  Selection::Operand operand = {tensor, {}};
  int64_t rank = cast<ShapedType>(tensor.getType()).getRank();
  for (int64_t dim = end - rank; dim < end; ++dim)
    operand.dims.push_back(dim < 0 ? std::nullopt
                                   : std::optional<unsigned>(dim));
  return operand;
}

RequireInRangeOp tx::emitIndexGuard(ImplicitLocOpBuilder &b, Operation *op,
                                    const Selection::Lookup &lookup,
                                    const Condition &condition) {
  if (condition.isFalse())
    return {};
  Value extent = lookup.extent.materialize(b);
  return RequireInRangeOp::create(
      b, lookup.indices.tensor, extent, condition.materialize(b),
      (op->getName().stripDialect() + ": " + lookup.message).str());
}
