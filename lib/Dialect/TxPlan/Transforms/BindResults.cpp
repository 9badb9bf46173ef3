//===- BindResults.cpp - Caller-owned results -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TensorUses.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tensorx/Dialect/Tx/IR/ShapeContext.h"
#include "tensorx/Dialect/TxPlan/IR/Piece.h"
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h"

namespace mlir::txplan {
#define GEN_PASS_DEF_BINDRESULTSPASS
#include "tensorx/Dialect/TxPlan/Transforms/Passes.h.inc"

namespace {
/// A way back from a value, through ops that can work in one buffer.
struct Chain {
  Value getStart() const { return entries.front()->get(); }

  /// The operands through which the earliest value enters the chain. There are
  /// several when it enters both sides of a branch.
  SmallVector<OpOperand *, 1> entries;
  bool isReshaped = false;
};
} // namespace

static bool extendOnce(Chain &chain);

/// Extends the chain from `use` for as long as it stays inside `region`.
static Chain traceInside(OpOperand &use, Region &region) {
  Chain chain = {{&use}};
  while (region.isAncestor(chain.getStart().getParentRegion()) &&
         extendOnce(chain)) {
  }
  return chain;
}

/// Steps to the value that the start of `chain` is an update of.
static bool extendOnce(Chain &chain) {
  auto result = dyn_cast<OpResult>(chain.getStart());
  if (!result)
    return false;
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  if (auto writer = dyn_cast<PlanOpInterface>(op)) {
    chain.entries = {&writer.getDestMutable()};
    return true;
  }
  if (isReshape(op)) {
    chain.entries = {&op->getOpOperand(0)};
    chain.isReshaped |= !isa<tensor::CastOp>(op);
    return true;
  }
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Chain body = traceInside(loop.getBody()->back().getOpOperand(number),
                             loop.getRegion());
    if (body.getStart() != loop.getRegionIterArg(number) || body.isReshaped)
      return false;
    chain.entries = {loop.getTiedLoopInit(result)};
    return true;
  }
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    Chain first = traceInside(branch.thenYield()->getOpOperand(number),
                              branch.getThenRegion());
    Chain second = traceInside(branch.elseYield()->getOpOperand(number),
                               branch.getElseRegion());
    if (first.getStart() != second.getStart() || first.isReshaped ||
        second.isReshaped)
      return false;
    chain.entries = first.entries;
    chain.entries.append(second.entries);
    return true;
  }
  return false;
}

static MemRefType getBufferType(const Parameter &parameter, Memory memory) {
  MLIRContext *context = parameter.type.getContext();
  auto tensor = dyn_cast<RankedTensorType>(parameter.type);
  ArrayRef<int64_t> shape = tensor ? tensor.getShape() : ArrayRef<int64_t>();
  MemRefLayoutAttrInterface layout;
  if (parameter.isStrided)
    layout = StridedLayoutAttr::get(
        context, 0, SmallVector<int64_t>(shape.size(), ShapedType::kDynamic));
  return MemRefType::get(
      shape, getElementTypeOrSelf(parameter.type), layout,
      MemoryAttr::get(context, parameter.memory.value_or(memory)));
}

namespace {
class ResultBinder {
public:
  ResultBinder(func::FuncOp function, ArrayRef<Parameter> parameters,
               Memory memory)
      : function(function), parameters(parameters), memory(memory),
        numArguments(function.getNumArguments()),
        b(function.getLoc(), function.getContext()) {}

  void run() {
    bindArguments();
    function.walk([&](scf::ForOp loop) { reuseCarriedTensors(loop); });
    Operation *terminator = function.front().getTerminator();
    SmallVector<StoreOp> stores, inPlaceStores;
    for (OpOperand &returned : terminator->getOpOperands()) {
      const Parameter &result =
          parameters[numArguments + returned.getOperandNumber()];
      Value buffer = function.front().addArgument(getBufferType(result, memory),
                                                  function.getLoc());
      b.setLoc(returned.get().getLoc());
      b.setInsertionPoint(terminator);
      if (!isa<TensorType>(result.type))
        memref::StoreOp::create(b, returned.get(), buffer);
      else if (result.inPlace)
        inPlaceStores.push_back(StoreOp::create(
            b, returned.get(), function.getArgument(*result.inPlace)));
      else
        stores.push_back(StoreOp::create(b, returned.get(), buffer));
    }
    terminator->setOperands({});
    function.setType(
        b.getFunctionType(function.front().getArgumentTypes(), {}));

    // Other results may read what an in-place store overwrites.
    for (StoreOp store : inPlaceStores) {
      store->moveBefore(terminator);
      bindInPlace(store);
    }
    for (StoreOp store : stores)
      if (!belongsOnDevice(store))
        bind(store.getValueMutable(), store.getBuffer());
  }

private:
  Value createTensor(Value buffer, bool isWritable) {
    auto type = cast<MemRefType>(buffer.getType());
    return bufferization::ToTensorOp::create(
        b, RankedTensorType::get(type.getShape(), type.getElementType()),
        buffer,
        /*restrict=*/true, isWritable);
  }

  Value castTo(Type type, Value tensor) {
    return b.createOrFold<tensor::CastOp>(type, tensor);
  }

  void bindArguments() {
    b.setInsertionPointToStart(&function.front());
    for (auto [argument, parameter] :
         llvm::zip(function.getArguments(), parameters)) {
      if (!isa<TensorType>(parameter.type))
        continue;
      argument.setType(getBufferType(parameter, memory));
      Value tensor = createTensor(argument, parameter.inPlace.has_value());
      argument.replaceAllUsesExcept(tensor, tensor.getDefiningOp());
      tensors[argument] = tensor;
    }
  }

  /// The longest chain to `use` that no other result has taken, and whose
  /// earlier values nothing else needs.
  Chain claimChain(OpOperand &use, bool mayReshape) {
    Chain chain = {{&use}};
    Block *block = use.getOwner()->getBlock();
    bool isOverwritten = false;
    while (chain.getStart().getParentBlock() == block &&
           !claimed.contains(chain.getStart())) {
      Value start = chain.getStart();
      if (isOverwritten && isNeededLater(chain))
        break;
      Chain longer = chain;
      if (!extendOnce(longer) || (longer.isReshaped && !mayReshape))
        break;
      claimed.insert(start);
      isOverwritten |= !isReshape(start.getDefiningOp());
      chain = longer;
    }
    return chain;
  }

  static Operation *getFirstUser(const Chain &chain, Block *block) {
    return block->findAncestorOpInBlock(*chain.entries.front()->getOwner());
  }

  /// Whether the start of `chain` is used after the chain has updated it.
  static bool isNeededLater(const Chain &chain) {
    Block *block = chain.getStart().getParentBlock();
    Operation *update = getFirstUser(chain, block);
    return llvm::any_of(chain.getStart().getUses(), [&](OpOperand &use) {
      if (!isDataUse(use) || llvm::is_contained(chain.entries, &use))
        return false;
      Operation *user = block->findAncestorOpInBlock(*use.getOwner());
      return user != update && update->isBeforeInBlock(user);
    });
  }

  /// Starts the chain that leads to `use` in `buffer`.
  void bind(OpOperand &use, Value buffer) {
    auto type = cast<MemRefType>(buffer.getType());
    Chain chain = claimChain(use, type.getLayout().isIdentity());
    Value start = chain.getStart();
    if (auto branch = start.getDefiningOp<scf::IfOp>();
        branch && !chain.isReshaped && chain.entries.front() == &use &&
        branch->getBlock() == use.getOwner()->getBlock() &&
        claimed.insert(start).second) {
      unsigned number = cast<OpResult>(start).getResultNumber();
      bind(branch.thenYield()->getOpOperand(number), buffer);
      bind(branch.elseYield()->getOpOperand(number), buffer);
      return;
    }

    b.setInsertionPoint(getFirstUser(chain, use.getOwner()->getBlock()));
    if (chain.isReshaped)
      buffer = reshapeBuffer(buffer, start);
    Value bound = castTo(start.getType(), createTensor(buffer, true));
    if (!start.getDefiningOp<tensor::EmptyOp>())
      bound = createCopy(b, start, bound).getResult();
    for (OpOperand *entry : chain.entries)
      entry->set(bound);
  }

  /// Sees a contiguous `buffer` in the shape of `tensor`.
  Value reshapeBuffer(Value buffer, Value tensor) {
    auto type = cast<MemRefType>(buffer.getType());
    Shape sizes = getExtents(b, tensor), strides = getContiguousStrides(sizes);
    Value address = memref::ExtractAlignedPointerAsIndexOp::create(b, buffer);
    return ViewOp::create(
        b, type.clone(cast<ShapedType>(tensor.getType()).getShape()), address,
        tx::materialize(b, sizes), tx::materialize(b, strides),
        /*origin=*/nullptr);
  }

  /// Whether a value for the host is computed from tensors on the device. Then
  /// it is computed there, and only the value crosses.
  bool belongsOnDevice(StoreOp store) const {
    if (memory == Memory::Host ||
        getMemory(store.getBuffer()) == Memory::Device)
      return false;
    bool computes = false, readsDevice = false;
    SetVector<Value> sources;
    sources.insert(store.getValue());
    for (size_t next = 0; next < sources.size(); ++next) {
      Operation *producer = sources[next].getDefiningOp();
      if (!producer || !isa<TensorType>(sources[next].getType()))
        continue;
      producer->walk([&](Operation *op) {
        sources.insert_range(op->getOperands());
        if (auto writer = dyn_cast<PlanOpInterface>(op))
          computes |= writer.computes();
        if (auto wrapper = dyn_cast<bufferization::ToTensorOp>(op))
          readsDevice |= getMemory(wrapper.getBuffer()) == Memory::Device;
      });
    }
    return computes && readsDevice;
  }

  /// A value that is made from nothing can be made in `old`, once that is dead.
  void reuse(Value old, const Chain &chain) {
    Operation *first = getFirstUser(chain, old.getParentBlock());
    if (!chain.getStart().getDefiningOp<tensor::EmptyOp>() ||
        chain.isReshaped || !isDeadAt(old, first))
      return;
    b.setInsertionPoint(first);
    Value start = castTo(chain.getStart().getType(), old);
    for (OpOperand *entry : chain.entries)
      entry->set(start);
  }

  void bindInPlace(StoreOp store) {
    if (belongsOnDevice(store))
      return;
    Value own = tensors.lookup(store.getBuffer());
    Chain chain = traceInside(store.getValueMutable(), function.getBody());
    reuse(own, chain);
    // If one side of a branch gave other memory, the other could not update
    // `own`.
    auto branch = chain.getStart().getDefiningOp<scf::IfOp>();
    if (!branch || chain.isReshaped)
      return;
    unsigned number = cast<OpResult>(chain.getStart()).getResultNumber();
    OpOperand *updated = &branch.thenYield()->getOpOperand(number);
    OpOperand *other = &branch.elseYield()->getOpOperand(number);
    auto isOwn = [&](OpOperand *use) {
      Chain side = traceInside(*use, function.getBody());
      return side.getStart() == own && !side.isReshaped;
    };
    if (!isOwn(updated))
      std::swap(updated, other);
    if (!isOwn(updated) || isOwn(other))
      return;
    Value before =
        traceInside(*updated, *updated->getOwner()->getParentRegion())
            .getStart();
    b.setInsertionPoint(other->getOwner());
    Value value = other->get();
    other->set(createAssemble(b, castTo(value.getType(), before),
                              getCopyPiece(value, getExtents(b, value)),
                              Coverage::Partial)
                   .getResult());
  }

  void reuseCarriedTensors(scf::ForOp loop) {
    for (auto [old, next] : llvm::zip(loop.getRegionIterArgs(),
                                      loop.getBody()->back().getOpOperands())) {
      if (!isa<TensorType>(old.getType()))
        continue;
      Chain chain = traceInside(next, loop.getRegion());
      b.setInsertionPoint(next.getOwner());
      if (chain.getStart().getDefiningOp<tensor::EmptyOp>() &&
          hasShape(old, getExtents(b, chain.getStart()), b))
        reuse(old, chain);
    }
  }

  static bool isDeadAt(Value tensor, Operation *op) {
    return llvm::all_of(tensor.getUses(), [&](OpOperand &use) {
      auto reader = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
      return !isDataUse(use) ||
             (reader && !reader.isDpsInit(&use) &&
              !op->isBeforeInBlock(
                  op->getBlock()->findAncestorOpInBlock(*reader)));
    });
  }

  func::FuncOp function;
  ArrayRef<Parameter> parameters;
  Memory memory;
  unsigned numArguments;
  ImplicitLocOpBuilder b;
  DenseMap<Value, Value> tensors;
  DenseSet<Value> claimed;
};

struct BindResults : impl::BindResultsPassBase<BindResults> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (ExportOp op : getOperation().getOps<ExportOp>()) {
      SmallVector<Parameter> parameters = getParameters(op);
      for (const Parameter &parameter : parameters) {
        if (!onDevice && parameter.memory == Memory::Device) {
          op.emitError(R"(tx.device = "cuda" needs a CUDA target)");
          return signalPassFailure();
        }
      }
      auto function = symbols.lookup<func::FuncOp>(op.getBody());
      if (function && function.getFunctionType() == op.getSignature())
        ResultBinder(function, parameters,
                     onDevice ? Memory::Device : Memory::Host)
            .run();
    }
  }
};
} // namespace
} // namespace mlir::txplan
