//===- ExportFunctions.cpp - Shape functions ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TensorUses.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "tensorx/Dialect/Tx/IR/ShapeRules.h"
#include "tensorx/Dialect/Tx/Transforms/Passes.h"
#include "tensorx/Dialect/TxPlan/IR/Piece.h"
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h"

namespace mlir::txplan {
#define GEN_PASS_DEF_EXPORTFUNCTIONSPASS
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h.inc"

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

namespace {
/// Clones a function with each tensor replaced by its dynamic extents. The only
/// elements that become scalars are those of masks, which `tx.count` reads.
class ShapeFunctionBuilder : public tx::DynamicShapeContext {
public:
  explicit ShapeFunctionBuilder(ImplicitLocOpBuilder &b)
      : DynamicShapeContext(b, Guards::Emit), b(b) {}

  Shape getShape(Value tensor) override { return shapes.lookup(tensor); }

  Index getIndex(OpFoldResult number) override {
    if (auto value = dyn_cast<Value>(number))
      return {b, scalars.lookup(value)};
    return {b, number};
  }

  Index countTrue(Value mask) override {
    mask = skipReshapes(mask);
    if (auto constant = mask.getDefiningOp<arith::ConstantOp>())
      return DynamicShapeContext::countTrue(b.clone(*constant)->getResult(0));
    Value argument = tensorArguments.lookup(mask);
    return argument ? DynamicShapeContext::countTrue(argument)
                    : Index::unknown();
  }

  bool hasFailed() const { return isRefused; }

  /// Emits the body, and returns the extents of all results in a row.
  SmallVector<Value> build(func::FuncOp function, ValueRange arguments) {
    for (auto [from, to] : llvm::zip(function.getArguments(), arguments)) {
      if (!isTensor(from)) {
        scalars.map(from, to);
        continue;
      }
      shapes[from] = DynamicShapeContext::getShape(to);
      tensorArguments[from] = to;
    }
    ValueRange results = translate(function.front());
    requireInPlaceShapes(function, results);
    SmallVector<Value> extents;
    for (Value result : results)
      llvm::append_range(extents, tx::materialize(b, getShape(result)));
    return extents;
  }

private:
  /// Returns the operands of the terminator, untranslated.
  ValueRange translate(Block &block) {
    for (Operation &op : block.without_terminator()) {
      b.setLoc(op.getLoc());
      // The kernels that read them check such numbers.
      if (isa<tensor::ExtractOp, tx::RequireInRangeOp>(op))
        continue;
      if (auto loop = dyn_cast<scf::ForOp>(op))
        translateFor(loop);
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        translateIf(branch);
      else if (auto dim = dyn_cast<tensor::DimOp>(op))
        translateDim(dim);
      else if (auto count = dyn_cast<tx::CountOp>(op))
        scalars.map(
            count.getResult(),
            requireKnown(count, countTrue(count.getMask())).materialize(b));
      else if (llvm::any_of(op.getResults(), isTensor))
        translateTensorOp(&op);
      else
        translateScalarOp(&op);
    }
    b.setLoc(block.back().getLoc());
    return block.back().getOperands();
  }

  Index requireKnown(Operation *op, const Index &number) {
    if (!number.isUnknown())
      return number;
    if (!std::exchange(isRefused, true))
      op->emitOpError("cannot be compiled: a mask whose count decides an "
                      "extent must be an argument of the function");
    return 0;
  }

  void translateTensorOp(Operation *op) {
    // A choice between whole tensors may be between different shapes.
    if (auto choice = dyn_cast<arith::SelectOp>(op);
        choice && !isTensor(choice.getCondition())) {
      Condition condition(b, scalars.lookup(choice.getCondition()));
      Shape shape = getShape(choice.getTrueValue());
      for (auto [extent, other] :
           llvm::zip(shape, getShape(choice.getFalseValue())))
        extent = select(condition, extent, other);
      shapes[choice] = shape;
      return;
    }
    // A rule that gives up has already emitted a guard that always fails.
    tx::ResultShapes inferred = tx::applyShapeRules(op, *this);
    for (OpResult result : op->getResults()) {
      auto type = cast<ShapedType>(result.getType());
      Shape &shape = shapes[result];
      shape = succeeded(inferred) ? (*inferred)[result.getResultNumber()]
                                  : Shape(type.getRank());
      for (Index &extent : shape)
        extent = requireKnown(op, extent);
      if (!isa<tx::SetValueOp, tx::PutAlongAxisOp, tx::SplitOp>(op))
        tx::requireWithinLimits(shape, type.getElementType(), *this);
    }
  }

  void translateScalarOp(Operation *op) {
    if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
      require(toIndex(op->getOperand(1)) != 0, "division by zero", {});
    b.clone(*op, scalars);
  }

  void translateDim(tensor::DimOp op) {
    Shape shape = getShape(op.getSource());
    Index dim = getIndex(op.getIndex()), extent = 0;
    int64_t rank = shape.size();
    require((dim >= 0) & (dim < rank),
            "dimension {0} is out of range for rank {1}", {dim, rank});
    for (int64_t candidate = 0; candidate < rank; ++candidate)
      extent = select(dim == candidate, shape[candidate], extent);
    scalars.map(op.getResult(), extent.materialize(b));
  }

  void translateFor(scf::ForOp op) {
    Index step = toIndex(op.getStep());
    require(op.getUnsignedCmp() ? step != 0 : step > 0,
            "the loop's step is {0}, but must be positive", step);
    requireNoWrap(op);
    auto emitBody = [&](OpBuilder &nested, Location, Value induction,
                        ValueRange carried) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(nested.getInsertionBlock());
      scalars.map(op.getInductionVar(), induction);
      unflatten(op.getRegionIterArgs(), carried);
      scf::YieldOp::create(b, flatten(translate(*op.getBody())));
    };
    auto loop = scf::ForOp::create(
        b, scalars.lookup(op.getLowerBound()),
        scalars.lookup(op.getUpperBound()), scalars.lookup(op.getStep()),
        flatten(op.getInitArgs()), emitBody, op.getUnsignedCmp());
    unflatten(op.getResults(), loop.getResults());
  }

  /// A counter that wraps on its last step would never reach its bound.
  void requireNoWrap(scf::ForOp op) {
    Value begin = scalars.lookup(op.getLowerBound());
    Value end = scalars.lookup(op.getUpperBound());
    Value step = scalars.lookup(op.getStep());
    auto isLess = [&](Value lhs, Value rhs) {
      return Condition(b, b.createOrFold<arith::CmpIOp>(
                              op.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                  : arith::CmpIPredicate::slt,
                              lhs, rhs));
    };
    Value one = arith::ConstantOp::create(b, b.getOneAttr(step.getType()));
    Value final = arith::SubIOp::create(b, end, one);
    Value last = arith::SubIOp::create(
        b, final,
        b.createOrFold<arith::RemUIOp>(arith::SubIOp::create(b, final, begin),
                                       step));
    require((!isLess(begin, end)) |
                isLess(last, arith::AddIOp::create(b, last, step)),
            "the loop's counter overflows before it reaches {0}",
            toIndex(op.getUpperBound()));
  }

  void translateIf(scf::IfOp op) {
    SmallVector<Type> types;
    for (Type type : op.getResultTypes()) {
      if (auto tensor = dyn_cast<TensorType>(type))
        types.append(tensor.getNumDynamicDims(), b.getIndexType());
      else
        types.push_back(type);
    }
    auto branch = scf::IfOp::create(b, types, scalars.lookup(op.getCondition()),
                                    /*addThenBlock=*/true,
                                    /*addElseBlock=*/op.elseBlock() != nullptr);
    for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions())) {
      if (from.empty())
        continue;
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(&to.front());
      scf::YieldOp::create(b, flatten(translate(from.front())));
    }
    unflatten(op.getResults(), branch.getResults());
  }

  void requireInPlaceShapes(func::FuncOp function, ValueRange results) {
    for (BlockArgument argument : function.getArguments()) {
      int64_t position = argument.getArgNumber();
      auto result = function.getArgAttrOfType<IntegerAttr>(
          position, tx::TxDialect::kInPlaceAttrName);
      if (!result)
        continue;
      Shape has = getShape(results[result.getInt()]),
            needs = getShape(argument);
      for (int64_t dim = 0, rank = has.size(); dim < rank; ++dim)
        require(has[dim] == needs[dim],
                "result {0} has extent {1} in dimension {2}, but must fit in "
                "place of argument {3}, which has {4}",
                {result.getInt(), has[dim], dim, position, needs[dim]});
    }
  }

  Index toIndex(Value integer) {
    Value value = scalars.lookup(integer);
    if (!value.getType().isIndex())
      value = b.createOrFold<arith::IndexCastOp>(b.getIndexType(), value);
    return {b, value};
  }

  SmallVector<Value> flatten(ValueRange values) {
    SmallVector<Value> flat;
    for (Value value : values) {
      if (isTensor(value))
        flat.append(tx::getDynamicExtents(b, value.getType(), getShape(value)));
      else
        flat.push_back(scalars.lookup(value));
    }
    return flat;
  }

  void unflatten(ValueRange values, ValueRange flat) {
    unsigned next = 0;
    for (Value value : values) {
      if (!isTensor(value)) {
        scalars.map(value, flat[next++]);
        continue;
      }
      Shape &shape = shapes[value] = tx::getStaticShape(value.getType());
      for (Index &extent : shape)
        if (extent.isUnknown())
          extent = {b, flat[next++]};
    }
  }

  ImplicitLocOpBuilder &b;
  IRMapping scalars;
  DenseMap<Value, Shape> shapes;
  DenseMap<Value, Value> tensorArguments;
  bool isRefused = false;
};
} // namespace

/// Reports why it cannot, and then gives null.
static func::FuncOp createShapeFunction(func::FuncOp function) {
  ImplicitLocOpBuilder b(function.getLoc(), function.getContext());
  TypeRange inputs = function.getArgumentTypes();
  auto shapes = func::FuncOp::create(b, (function.getName() + ".shapes").str(),
                                     b.getFunctionType(inputs, {}));
  shapes.setPrivate();
  b.setInsertionPointToEnd(shapes.addEntryBlock());
  ShapeFunctionBuilder builder(b);
  SmallVector<Value> extents = builder.build(function, shapes.getArguments());
  func::ReturnOp::create(b, extents);
  if (builder.hasFailed()) {
    shapes.erase();
    return {};
  }
  shapes.setType(b.getFunctionType(inputs, ValueRange(extents).getTypes()));
  return shapes;
}

namespace {
struct ExportFunctions : impl::ExportFunctionsPassBase<ExportFunctions> {
  void runOnOperation() override {
    if (failed(tx::verifyCompilable(getOperation())))
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (!function.isPublic())
        continue;
      if (function
              .walk([](func::CallOp call) -> WalkResult {
                return call.emitOpError("must be inlined first");
              })
              .wasInterrupted())
        return signalPassFailure();
      func::FuncOp shapeFunction = succeeded(tx::deferExtracts(function))
                                       ? createShapeFunction(function)
                                       : nullptr;
      if (!shapeFunction)
        return signalPassFailure();
      StringAttr shapes =
          symbols.insert(shapeFunction, Block::iterator(function));
      SmallVector<DictionaryAttr> parameters;
      function.getAllArgAttrs(parameters);
      function.getAllResultAttrs(parameters);
      OpBuilder builder(function);
      auto op = ExportOp::create(builder, function.getLoc(), function.getName(),
                                 function.getFunctionType(),
                                 builder.getArrayAttr(SmallVector<Attribute>(
                                     parameters.begin(), parameters.end())),
                                 function.getName(), shapes.getValue());
      for (const Parameter &parameter : getParameters(op))
        if (isa<TensorType>(parameter.type) && parameter.memory == Memory::Host)
          function->setAttr(kHasHostTensorsAttrName, builder.getUnitAttr());
      function.removeArgAttrsAttr();
      function.removeResAttrsAttr();
      function->setAttr(tx::kGuardedAttrName, builder.getUnitAttr());
    }
  }
};
} // namespace
} // namespace mlir::txplan
