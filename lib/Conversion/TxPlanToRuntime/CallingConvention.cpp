//===- CallingConvention.cpp - DLTensor parameters ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/Elements.h"
#include "TxPlanToRuntime/Lowering.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tensorx/Dialect/Tx/IR/ShapeContext.h"

using namespace mlir;
using namespace mlir::tx;

// A DLTensor as 64-bit words, on a little-endian host.
static constexpr int64_t kWords = sizeof(DLTensor) / 8;
static constexpr int64_t kDataWord = offsetof(DLTensor, data) / 8;
static constexpr int64_t kDeviceWord = offsetof(DLTensor, device) / 8;
static constexpr int64_t kRankAndTypeWord = offsetof(DLTensor, ndim) / 8;
static constexpr int64_t kShapeWord = offsetof(DLTensor, shape) / 8;
static constexpr int64_t kStridesWord = offsetof(DLTensor, strides) / 8;
static_assert(offsetof(DLTensor, dtype) == offsetof(DLTensor, ndim) + 4);

Value tx::createView(ImplicitLocOpBuilder &b, MemRefType type,
                     const StridedView &view, Attribute origin) {
  Value address = view.address.materialize(b);
  SmallVector<Value> sizes = materialize(b, view.sizes);
  return txplan::ViewOp::create(b, type, address, sizes,
                                materialize(b, view.strides), origin);
}

Value tx::createBuffer(ImplicitLocOpBuilder &b, MemRefType type,
                       const StridedView &view) {
  return createView(b, type, view, DistinctAttr::create(b.getUnitAttr()));
}

Value tx::storeDLTensor(ImplicitLocOpBuilder &b, Value frame, int64_t word,
                        Value memref) {
  StridedView view = getStridedView(b, memref);
  auto dtype =
      llvm::bit_cast<uint32_t>(getDLPackType(getElementTypeOrSelf(memref)));
  int64_t rank = view.sizes.size();
  bool isDevice = txplan::getMemory(memref) == txplan::Memory::Device;
  storeWord(b, frame, word + kDataWord, view.address);
  storeWord(b, frame, word + kDeviceWord, isDevice ? kDLCUDA : kDLCPU);
  storeWord(b, frame, word + kRankAndTypeWord, rank | int64_t(dtype) << 32);
  int64_t next = word + kWords;
  for (const auto &[field, numbers] : {std::pair(kShapeWord, view.sizes),
                                       std::pair(kStridesWord, view.strides)}) {
    storeWord(b, frame, word + field,
              toIndex(b, getWordPointer(b, frame, next)));
    for (const Index &number : numbers)
      storeWord(b, frame, next++, number);
  }
  return getWordPointer(b, frame, word);
}

namespace {
/// Reads one DLTensor of an array. The runtime has checked and normalized it.
struct TensorReader {
  Index getAddress() const {
    return loadWord(b, array, position * kWords + kDataWord);
  }

  /// Loads the numbers of `known` that are unknown, from the array at `field`.
  Shape complete(Shape known, int64_t field) const {
    Value numbers;
    int64_t dim = 0;
    for (Index &number : known) {
      if (number.isUnknown() && !numbers)
        numbers = LLVM::LoadOp::create(
            b, array.getType(),
            getWordPointer(b, array, position * kWords + field));
      if (number.isUnknown())
        number = loadWord(b, numbers, dim);
      ++dim;
    }
    return known;
  }

  Value readScalar(Type type) const {
    Cursor cursor(b, {getAddress()}, txplan::Memory::Host);
    return fromBits(b, cursor.load(0, getBitsType(type)), type);
  }

  Value readBuffer(MemRefType type) const {
    Shape sizes = complete(getStaticShape(type), kShapeWord);
    Shape strides =
        type.getLayout().isIdentity()
            ? getContiguousStrides(sizes)
            : complete(Shape(sizes.size(), Index::unknown()), kStridesWord);
    return createBuffer(b, type, {getAddress(), sizes, strides});
  }

  /// A shape function asks its tensors for nothing but their extents.
  void resolveDims(Value tensor) const {
    Shape shape = complete(getStaticShape(tensor.getType()), kShapeWord);
    for (Operation *user : llvm::make_early_inc_range(tensor.getUsers())) {
      auto dim = cast<tensor::DimOp>(user);
      dim.replaceAllUsesWith(
          shape[dim.getConstantIndex().value_or(0)].materialize(b));
      dim.erase();
    }
  }

  ImplicitLocOpBuilder &b;
  Value array;
  int64_t position;
};
} // namespace

static bool hasOnlyDimUses(func::FuncOp function) {
  return llvm::all_of(function.getArguments(), [](Value argument) {
    return !isa<TensorType>(argument.getType()) ||
           llvm::all_of(argument.getUsers(), llvm::IsaPred<tensor::DimOp>);
  });
}

/// Both entries take a context, the arguments and one more pointer: to the
/// results, or to where the results' extents go.
static void convertSignature(func::FuncOp function, unsigned numArguments) {
  Block &entry = function.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &entry);
  // Unlike the old first op, this one is certain to stay as an insertion point.
  Value success = emitInt32(b, TxSuccess);
  b.setInsertionPoint(success.getDefiningOp());
  unsigned numOld = entry.getNumArguments();
  SmallVector<Type> pointers(3, b.getType<LLVM::LLVMPointerType>());
  entry.addArguments(pointers, SmallVector<Location>(3, function.getLoc()));
  Value arguments = entry.getArgument(numOld + 1);
  Value outputs = entry.getArgument(numOld + 2);

  for (BlockArgument old : entry.getArguments().take_front(numOld)) {
    unsigned position = old.getArgNumber();
    if (old.use_empty())
      continue;
    TensorReader reader =
        position < numArguments
            ? TensorReader{b, arguments, position}
            : TensorReader{b, outputs, position - numArguments};

    if (isa<TensorType>(old.getType()))
      reader.resolveDims(old);
    else if (auto type = dyn_cast<MemRefType>(old.getType()))
      old.replaceAllUsesWith(reader.readBuffer(type));
    else
      old.replaceAllUsesWith(reader.readScalar(old.getType()));
  }
  entry.eraseArguments(0, numOld);

  Operation *terminator = entry.getTerminator();
  b.setInsertionPoint(terminator);
  int64_t word = 0;
  for (Value extent : terminator->getOperands())
    storeWord(b, outputs, word++, Index(b, extent));
  terminator->setOperands(success);
  function.setType(b.getFunctionType(pointers, b.getI32Type()));
  function.setPrivate();
  function->setDiscardableAttrs(b.getDictionaryAttr({}));
}

LogicalResult tx::adoptCallingConvention(HostModule &host,
                                         txplan::ExportOp op) {
  auto body = dyn_cast_or_null<func::FuncOp>(host.lookup(op.getBody()));
  auto shapes = dyn_cast_or_null<func::FuncOp>(host.lookup(op.getShapes()));
  FunctionType signature = op.getSignature();
  unsigned numArguments = signature.getNumInputs();
  if (!body || !shapes || !hasOnlyDimUses(shapes) || body.getNumResults() > 0 ||
      body.getNumArguments() != numArguments + signature.getNumResults() ||
      llvm::any_of(body.getArgumentTypes(), llvm::IsaPred<TensorType>))
    return op.emitOpError("needs functions whose results are bound");
  convertSignature(body, numArguments);
  convertSignature(shapes, numArguments);
  // The user's names might clash with the C library's, or with LLVM's.
  op.setBody(host.rename(body, "txRun_", op.getName()));
  op.setShapes(host.rename(shapes, "txShapes_", op.getName()));
  return success();
}
