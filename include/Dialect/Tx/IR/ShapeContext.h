//===- ShapeContext.h - Where shape rules are evaluated -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TX_IR_SHAPECONTEXT_H
#define TENSORX_DIALECT_TX_IR_SHAPECONTEXT_H

#include "tensorx/Dialect/Tx/IR/Index.h"

namespace mlir::tx {

/// Gives shape rules their inputs, and takes their constraints.
class ShapeContext {
public:
  virtual ~ShapeContext() = default;

  virtual Shape getShape(Value tensor) = 0;
  virtual Index getIndex(OpFoldResult number) = 0;
  /// The number of true entries of a mask that is not known to be empty.
  virtual Index countTrue(Value) { return Index::unknown(); }

  /// States a constraint. `{N}` in `message` stands for `numbers[N]`.
  virtual void require(const Condition &holds, const Twine &message,
                       ArrayRef<Index> numbers = {}) = 0;

  /// States a constraint on the contents of a tensor that its shape happens to
  /// decide. An op that breaks it is still valid IR, and fails when it runs.
  virtual void requireAtRunTime(const Condition &holds, const Twine &message,
                                ArrayRef<Index> numbers) {
    require(holds, message, numbers);
  }

  /// Reports a broken constraint after which no shape can be computed.
  LogicalResult reject(const Twine &message, ArrayRef<Index> numbers = {}) {
    require(false, message, numbers);
    return failure();
  }

  /// The name of the op whose rules are being evaluated, if any.
  StringRef subject;
};

/// Evaluates rules on what is known at compile time, without changing the IR.
class StaticShapeContext : public ShapeContext {
public:
  /// A verifier may look at types alone. A rewrite also sees the constants and
  /// casts that define the operands.
  enum class Knowledge : uint8_t { Types, Definitions };

  explicit StaticShapeContext(Knowledge knowledge = Knowledge::Definitions)
      : knowledge(knowledge) {}

  Shape getShape(Value tensor) override;
  Index getIndex(OpFoldResult number) override;
  Index countTrue(Value) override {
    hasCounted = true;
    return Index::unknown();
  }
  void require(const Condition &holds, const Twine &message,
               ArrayRef<Index> numbers) override;
  void requireAtRunTime(const Condition &holds, const Twine &message,
                        ArrayRef<Index> numbers) override;

  /// The message of the first constraint that is certainly broken.
  const std::optional<std::string> &getViolation() const { return violation; }
  bool allConstraintsHold() const { return allHold; }
  /// Whether a rule has asked for the count of a mask.
  bool countsMask() const { return hasCounted; }

private:
  Knowledge knowledge;
  std::optional<std::string> violation;
  bool allHold = true, hasCounted = false;
};

/// Evaluates rules by emitting `tensor.dim` and `arith` ops.
class DynamicShapeContext : public ShapeContext {
public:
  /// Whether constraints become `tx.require` ops.
  enum class Guards : uint8_t { Skip, Emit };

  DynamicShapeContext(ImplicitLocOpBuilder &builder, Guards guards)
      : builder(builder), guards(guards) {}

  Shape getShape(Value tensor) override;
  Index getIndex(OpFoldResult number) override { return {builder, number}; }
  Index countTrue(Value mask) override;
  /// Leaves out a constraint on a number that is unknown.
  void require(const Condition &holds, const Twine &message,
               ArrayRef<Index> numbers) override;

protected:
  ImplicitLocOpBuilder &builder;

private:
  Guards guards;
};

/// The extents of `type`, with unknowns for the dynamic ones.
Shape getStaticShape(Type type);
/// The tensor type with the constant extents of `shape`.
RankedTensorType getTensorType(ArrayRef<Index> shape, Type elementType);
/// The extents of `shape` that `type` leaves dynamic.
SmallVector<Value> getDynamicExtents(ImplicitLocOpBuilder &builder, Type type,
                                     ArrayRef<Index> shape);

} // namespace mlir::tx

#endif // TENSORX_DIALECT_TX_IR_SHAPECONTEXT_H
