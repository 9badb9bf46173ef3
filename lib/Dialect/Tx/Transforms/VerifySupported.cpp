//===- VerifySupported.cpp - What can be compiled -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tensorx/Dialect/Tx/IR/ShapeRules.h"
#include "tensorx/Dialect/Tx/Transforms/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_VERIFYSUPPORTEDPASS
#include "tensorx/Dialect/Tx/Transforms/Passes.h.inc"

/// Nested calls can double a function at each level.
static constexpr int64_t kMaxInlinedOps = 1000000;
/// Bounds the recursion of every pass: calls and regions, counted together.
static constexpr int64_t kMaxNesting = 200;

static LogicalResult verifyType(Type type, Location loc) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  Type element = tensor ? tensor.getElementType() : type;
  if ((!isSupportedElementType(element) && !element.isIndex()) ||
      (tensor && tensor.getEncoding()))
    return emitError(loc, "cannot compile a value of type ")
           << type
           << ": expected a scalar or ranked tensor of a tx element type";
  if (!tensor)
    return success();
  StaticShapeContext context;
  requireWithinLimits(getStaticShape(tensor), element, context);
  if (const std::optional<std::string> &violation = context.getViolation())
    return emitError(loc, *violation);
  return success();
}

static bool isScalarArithmetic(Operation *op) {
  if (auto truncate = dyn_cast<arith::TruncFOp>(op))
    return truncate.getRoundingmode().value_or(
               arith::RoundingMode::to_nearest_even) ==
           arith::RoundingMode::to_nearest_even;
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<IntegerAttr, FloatAttr, DenseIntOrFPElementsAttr>(
        constant.getValue());
  if (auto castOp = dyn_cast<UnrealizedConversionCastOp>(op)) {
    // How a `linalg` body reaches the bits of an unsigned integer.
    if (op->getNumOperands() != 1 || op->getNumResults() != 1)
      return false;
    auto from = dyn_cast<IntegerType>(op->getOperand(0).getType());
    return from && op->getResult(0).getType().isInteger(from.getWidth()) &&
           isa<linalg::LinalgOp>(op->getParentOp());
  }
  if (isa_and_nonnull<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return !isa<arith::ScalingExtFOp, arith::ScalingTruncFOp,
                arith::AddUIExtendedOp, arith::MulSIExtendedOp,
                arith::MulUIExtendedOp, math::SincosOp, math::ClampFOp,
                math::IsNormalOp>(op);
  return isa<complex::ConstantOp, complex::CreateOp, complex::ReOp,
             complex::ImOp, complex::AddOp, complex::SubOp, complex::MulOp,
             complex::DivOp, complex::NegOp, complex::ConjOp, complex::AbsOp,
             complex::AngleOp, complex::EqualOp, complex::NotEqualOp,
             complex::ExpOp, complex::LogOp, complex::SqrtOp, complex::RsqrtOp,
             complex::SinOp, complex::CosOp, complex::PowOp, complex::SignOp>(
      op);
}

static LogicalResult verifyLinalg(linalg::LinalgOp op) {
  if (op.getNumParallelLoops() != op.getNumLoops())
    return op.emitOpError("cannot be compiled: all its loops must be parallel");
  for (OpOperand &init : op.getDpsInitsMutable())
    if (!op.getMatchingIndexingMap(&init).isPermutation())
      return op.emitOpError(
          "cannot be compiled: its result maps must be permutations");
  StaticShapeContext context;
  if (failed(applyShapeRules(op, context)))
    return op.emitOpError("cannot be compiled: it needs tensor results and "
                          "linear indexing maps");
  bool isValid = true;
  for (Operation &nested : op.getBlock()->without_terminator()) {
    if ((!isScalarArithmetic(&nested) && !isa<linalg::IndexOp>(nested)) ||
        llvm::any_of(nested.getResultTypes(), llvm::IsaPred<ShapedType>)) {
      nested.emitOpError("cannot be compiled in a linalg body, which takes "
                         "scalar arith, math and complex ops");
      isValid = false;
    }
  }
  return success(isValid);
}

static LogicalResult verifyOp(Operation *op) {
  bool isKnown =
      isScalarArithmetic(op) || isa_and_nonnull<TxDialect>(op->getDialect()) ||
      isa<tensor::EmptyOp, tensor::ExtractOp, tensor::ExtractSliceOp,
          tensor::InsertSliceOp, tensor::ExpandShapeOp, tensor::CollapseShapeOp,
          tensor::DimOp, tensor::CastOp, tensor::SplatOp, func::CallOp,
          func::ReturnOp, scf::ForOp, scf::IfOp, scf::YieldOp, linalg::LinalgOp,
          linalg::IndexOp, linalg::YieldOp>(op);
  if (!isKnown)
    return op->emitOpError("cannot be compiled: see docs/functions.md for the "
                           "ops that may stand beside tx");
  for (Type type : op->getResultTypes())
    if (failed(verifyType(type, op->getLoc())))
      return failure();
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return verifyLinalg(linalgOp);
  return success();
}

namespace {
/// Verifies functions, and measures them as they would be after inlining.
class CallTreeVerifier {
public:
  struct Size {
    int64_t ops = 0, nesting = 0;
  };

  explicit CallTreeVerifier(ModuleOp module) : symbols(module) {}

  FailureOr<Size> verify(func::FuncOp function, int64_t depth) {
    auto [entry, isNew] = sizes.try_emplace(function);
    if (std::optional<Size> known = entry->second)
      return *known;
    if (!isNew)
      return function.emitError("cannot compile a recursive function");
    if (!function.getBody().hasOneBlock()) {
      function.emitError("cannot compile a function ")
          << (function.isExternal() ? "without a body"
                                    : "of several blocks: use scf");
      hasFaults = true;
      return *(entry->second = Size());
    }
    for (BlockArgument argument : function.getArguments())
      hasFaults |= failed(verifyType(argument.getType(), argument.getLoc()));
    FailureOr<Size> size = verify(function.getBody(), depth);
    if (succeeded(size))
      sizes[function] = *size;
    return size;
  }

  /// Faults of ops and types do not end the search, so that all are reported.
  bool hasFaults = false;

private:
  FailureOr<Size> verify(Region &region, int64_t depth) {
    Size total;
    for (Operation &op : region.getOps()) {
      if (failed(verifyOp(&op))) {
        hasFaults = true;
        continue;
      }
      SmallVector<FailureOr<Size>, 2> nested;
      if (depth < kMaxNesting) {
        if (auto call = dyn_cast<func::CallOp>(op))
          nested.push_back(verify(
              symbols.lookup<func::FuncOp>(call.getCallee()), depth + 1));
        for (Region &inner : op.getRegions())
          nested.push_back(verify(inner, depth + 1));
      }
      for (const FailureOr<Size> &size : nested) {
        if (failed(size))
          return failure();
        total.ops += size->ops;
        total.nesting = std::max(total.nesting, size->nesting + 1);
      }
      if (depth + total.nesting >= kMaxNesting)
        return op.emitError("calls and regions nest deeper than the limit of ")
               << kMaxNesting;
      if (++total.ops > kMaxInlinedOps)
        return op.emitError(
                   "after inlining, the function exceeds the limit of ")
               << kMaxInlinedOps << " ops";
    }
    return total;
  }

  SymbolTable symbols;
  /// Holds no size while a function is being verified.
  DenseMap<Operation *, std::optional<Size>> sizes;
};

struct VerifySupported : impl::VerifySupportedPassBase<VerifySupported> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(verifyCompilable(getOperation())))
      signalPassFailure();
  }
};
} // namespace

LogicalResult verifyCompilable(ModuleOp module) {
  CallTreeVerifier verifier(module);
  for (Operation &op : module.getOps()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function)
      verifier.hasFaults =
          failed(op.emitOpError("cannot be compiled: expected func.func"));
    else if (function.isPublic() && failed(verifier.verify(function, 0)))
      return failure();
  }
  return failure(verifier.hasFaults);
}
} // namespace mlir::tx
