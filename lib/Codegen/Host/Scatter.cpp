//===- Scatter.cpp - What the scatter schedules share ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Host/Scatter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"

using namespace mlir;
using namespace mlir::tx;

static Formula getFormula(txplan::ScatterOp op) {
  Values buffers = {op.getDest()};
  llvm::append_range(buffers, op.getSources());
  Region *body = op.getUpdate().empty() ? nullptr : &op.getUpdate();
  return {buffers, Scatter::FirstSource,
          Formula::Output{body, llvm::to_vector(llvm::seq<unsigned>(
                                    Scatter::FirstSource, buffers.size()))}};
}

Scatter::Scatter(ImplicitLocOpBuilder &b, HostModule &host,
                 txplan::ScatterOp op)
    : op(op), nest(getLoopNest(b, getPiece(b, op), op.getDest())),
      formula(getFormula(op)), b(b), host(host),
      type(txplan::getBodyType(op.getDest().getType())),
      sumType(op.getSumType()), memory(txplan::getMemory(op.getDest())),
      captures({&op.getCombiner(), &op.getFinish(), &op.getWiden(),
                &op.getNarrow()}) {
  slots = nest.takeLoop(nest.loops.size() - 1);
  entries = {0, Shape(nest.bases.size())};
}

void Scatter::lower(ImplicitLocOpBuilder &b, HostModule &host,
                    txplan::ScatterOp op, function_ref<void(Scatter &)> emit) {
  Scatter scatter(b, host, op);
  emitIf(b, scatter.nest.countPoints() > 0, [&] {
    scatter.status = host.callForAddress(b, "txKernelStatus",
                                         toWord(b, toRuntime(scatter.memory)));
    scatter.message =
        toIndex(b, host.addMessage(
                       b, Twine("put_along_axis: index ") +
                              (scatter.hasUnsignedIndices() ? "{0:u}" : "{0}") +
                              " is out of range for axis " +
                              Twine(op.getAxis()) + " of extent {1} (C5)"));
    emit(scatter);
  });
}

Shape Scatter::getSizes() const {
  return llvm::map_to_vector<4>(nest.loops,
                                [](const Loop &loop) { return loop.size; });
}

Index Scatter::countLines() const {
  LoopNest lines = nest;
  lines.takeLoop(op.getAxis());
  return lines.countPoints();
}

unsigned Scatter::addTable(int64_t elementBytes, Shape extents,
                           const Index &numEntries) {
  extents[op.getAxis()] = numEntries;
  Shape strides = getContiguousStrides(extents);
  for (auto [stride, extent] : llvm::zip(strides, extents))
    stride = select(extent == 1, 0, stride * elementBytes);
  slots.strides.emplace_back(0);
  entries.strides.push_back(std::exchange(strides[op.getAxis()], 0));
  tables.push_back(
      host.allocate(b, toRuntime(memory), product(extents), elementBytes));
  return nest.addAccess(tables.back(), strides);
}

unsigned Scatter::addSlotTable(int64_t elementBytes, const Shape &sizes) {
  // Half-full hash tables, with their keys, are smaller from about here.
  constexpr int64_t kSlotsPerUpdate = 8;
  Index length = sizes[op.getAxis()];
  Condition isSparse = slots.size / kSlotsPerUpdate > length;
  entries.size = select(isSparse, length * 2, slots.size);
  unsigned table = addTable(elementBytes, sizes, entries.size);
  if (keys || isSparse.isFalse())
    return table;
  Shape extents = sizes;
  extents[op.getAxis()] = select(isSparse, entries.size, 0);
  keys = addTable(sizeof(int64_t), extents, extents[op.getAxis()]);
  host.call(b, "txScratchClear",
            {toWord(b, toRuntime(memory)), toPointer(b, tables.back()),
             toWord(b, product(extents) * sizeof(int64_t))});
  return table;
}

unsigned Scatter::addUpdateTable(int64_t elementBytes, const Shape &sizes) {
  unsigned table = addTable(elementBytes, sizes, sizes[op.getAxis()]);
  // Updates move it, and not slots.
  nest.loops[op.getAxis()].strides[table] =
      std::exchange(entries.strides[table], 0);
  return table;
}

Scatter::Tables Scatter::addOwnerTables() {
  unsigned sums =
      widens() ? addSlotTable(getSumBytes(), getSizes()) : unsigned(Dest);
  return {sums, addCounts()};
}

std::optional<unsigned> Scatter::addCounts() {
  if (op.getFinish().empty())
    return std::nullopt;
  return addSlotTable(sizeof(int64_t), getSizes());
}

unsigned Scatter::addAccess(const Index &base, ArrayRef<Index> strides) {
  entries.strides.emplace_back(0);
  slots.strides.emplace_back(0);
  return nest.addAccess(base, strides);
}

unsigned Scatter::addPosition() {
  Shape strides(nest.loops.size());
  strides[op.getAxis()] = 1;
  return addAccess(0, strides);
}

Shape Scatter::getDistinctSizes() const {
  Shape sizes = getSizes();
  for (auto [dim, loop] : llvm::enumerate(nest.loops))
    if (dim != op.getAxis())
      sizes[dim] = select(loop.strides[Indices] == 0, 1, loop.size);
  return sizes;
}

Condition Scatter::hasAlignedRuns(int64_t count) const {
  const Loop &row = nest.loops.back();
  if (op.getAxis() + 1 == nest.loops.size())
    return false;
  Condition holds = (row.strides[Indices] == 0) & (row.size % count == 0);
  auto requireRuns = [&](unsigned access) {
    int64_t bytes = formula.getBytes(access);
    Index skew = nest.getMisalignment(access) | slots.strides[access];
    holds =
        holds & (row.strides[access] == bytes) & (skew % (count * bytes) == 0);
  };
  requireRuns(Dest);
  for (unsigned access : formula.getSources()) {
    if (formula.isCounter(access))
      return false;
    if (!row.strides[access].is(0))
      requireRuns(access);
  }
  return holds;
}

void Scatter::takeRuns(int64_t count) {
  lanes = count;
  for (unsigned access : formula.getSources())
    isFixed.push_back(nest.loops.back().strides[access].is(0));
  nest.loops.back() = nest.loops.back().coarsen(count);
}

static Type getRunOf(IntegerType bits, int64_t lanes) {
  return lanes == 1 ? Type(bits) : VectorType::get(lanes, bits);
}

Type Scatter::getSumType() const { return getRunOf(getSumBits(), lanes); }

void Scatter::releaseTables() {
  for (const Index &table : std::exchange(tables, {}))
    host.release(b, table);
}

Job Scatter::getJob(LoopNest points) const {
  points.collapse();
  Job job = {points};
  job.set("combiner captures", captures.pack(b));
  job.set("update captures", formula.pack(b));
  job.set("status", status);
  job.set("message", message);
  job.setLoops("slots", slots);
  job.setLoops("table entries", entries);
  return job;
}

Job Scatter::getJobByLine() const {
  LoopNest lines = nest;
  Loop along = lines.takeLoop(op.getAxis());
  Job job = getJob(lines);
  job.setLoops("along", along);
  return job;
}

Job Scatter::getJobByUpdate(const Shape &sizes) const {
  LoopNest updates = nest;
  for (auto [loop, size] : llvm::zip_equal(updates.loops, sizes))
    loop.size = size;
  return getJob(updates);
}

void Scatter::enter(const Job &job) {
  kernel.slots = job.getLoop("slots");
  kernel.entries = job.getLoop("table entries");
  kernel.status = job.get("status");
  kernel.message = job.get("message");
  kernel.captured = captures.unpack(b, job.getAll("combiner captures"));
  formula.enter(b, job.getAll("update captures"));
}

/// Writes `word` if memory holds 0, and returns what it held.
static Index claim(ImplicitLocOpBuilder &b, Value pointer, const Index &word,
                   txplan::Memory memory) {
  Value zero = toWord(b, 0);
  auto swap = LLVM::AtomicCmpXchgOp::create(
      b, pointer, zero, toWord(b, word), LLVM::AtomicOrdering::monotonic,
      LLVM::AtomicOrdering::monotonic,
      memory == txplan::Memory::Device ? "device" : "");
  return toIndex(b, LLVM::ExtractValueOp::create(b, swap, 0));
}

/// Probes from the slot's hash until it finds or claims an entry for it.
Index Scatter::findEntry(const Cursor &line, const Index &slot) const {
  if (!keys)
    return slot;
  constexpr int64_t kMixer = 0x2545f4914f6cdd1d, kWeakBits = 1 << 16;
  Index count = kernel.entries.size, key = slot + 1;
  Condition isHashed = count != kernel.slots.size;
  Index first = select(isHashed, key * kMixer / kWeakBits % count, slot);
  auto isTaken = [&](ValueRange carried) {
    auto emitProbe = [&]() -> Values {
      Cursor entry = line.advance(kernel.entries, Index(b, carried[0]));
      Index owner = claim(b, entry.getPointer(*keys), key, memory);
      return {((owner != 0) & (owner != key)).materialize(b)};
    };
    auto emitFalse = [&]() -> Values {
      return {Condition(false).materialize(b)};
    };
    return Condition(b, emitChoice(b, isHashed, emitProbe, emitFalse)[0]);
  };
  auto emitNext = [&](ValueRange carried) -> Values {
    Index next = Index(b, carried[0]) + 1;
    return {select(next == count, 0, next).materialize(b)};
  };
  return {b, emitWhile(b, first.materialize(b), isTaken, emitNext)[0]};
}

void Scatter::recordBadIndex(const Index &index) const {
  Value record = toPointer(b, kernel.status, memory);
  Condition isFirst = claim(b, record, kernel.message, memory) == 0;
  emitIf(b, isFirst, [&] {
    constexpr int64_t kNumbers = offsetof(TxKernelStatus, numbers) / 8;
    storeWord(b, record, kNumbers, index);
    storeWord(b, record, kNumbers + 1, kernel.slots.size);
  });
}

bool Scatter::hasUnsignedIndices() const {
  return getElementTypeOrSelf(op.getSources().front()).isUnsignedInteger();
}

Index Scatter::loadIndex(const Cursor &cursor) const {
  Value bits = cursor.load(Indices, formula.getBits(Indices));
  return toIndex(b,
                 hasUnsignedIndices() ? resize(b, bits, b.getI64Type()) : bits);
}

Value Scatter::loadUpdate(const Cursor &cursor) const {
  if (lanes == 1)
    return apply(op.getWiden(),
                 formula.apply(b, formula.loadSources(b, cursor)));
  Values sources(formula.getNumAccesses());
  for (unsigned access : formula.getSources()) {
    Type bits = formula.getBits(access);
    sources[access] = cursor.load(access, isFixed[access - FirstSource]
                                              ? bits
                                              : VectorType::get(lanes, bits));
  }
  return apply(op.getWiden(), formula.applyToLanes(b, sources, {}, lanes));
}

Index Scatter::wrapIndex(const Index &index) const {
  return hasUnsignedIndices()
             ? index
             : select(index < 0, index + kernel.slots.size, index);
}

std::pair<Index, Condition> Scatter::checkIndex(const Index &index) const {
  Index slot = wrapIndex(index);
  Condition isValid = (slot >= 0) & (slot < kernel.slots.size);
  emitIf(b, !isValid, [&] { recordBadIndex(index); });
  return {slot, isValid};
}

void Scatter::atSlot(const Cursor &cursor,
                     function_ref<void(const Cursor &)> action) const {
  auto [slot, isValid] = checkIndex(loadIndex(cursor));
  emitIf(b, isValid, [&, slot = slot] {
    Index entry = findEntry(cursor, slot);
    action(cursor.advance(kernel.slots, slot).advance(kernel.entries, entry));
  });
}

Value Scatter::emitIdentity() const {
  Value bits = toBits(b, emitConstant(b, op.getIdentityAttr()));
  return lanes == 1 ? bits : vector::BroadcastOp::create(b, getSumType(), bits);
}

Value Scatter::loadStart(const Cursor &slot) const {
  if (op.getResets())
    return emitIdentity();
  return apply(op.getWiden(), slot.load(Dest, getRunOf(getBits(), lanes)));
}

/// Calls `emit` on the bits of elements, or on each lane of vectors of them.
static Value mapLanes(ImplicitLocOpBuilder &b, ArrayRef<Value> operands,
                      function_ref<Value(ArrayRef<Value>)> emit) {
  auto vector = dyn_cast<VectorType>(operands.front().getType());
  if (!vector)
    return emit(operands);
  Values results;
  for (int64_t lane = 0; lane < vector.getNumElements(); ++lane)
    results.push_back(
        emit(llvm::map_to_vector(operands, [&](Value run) -> Value {
          return vector::ExtractOp::create(b, run, lane);
        })));
  return vector::FromElementsOp::create(
      b, vector.clone(results.front().getType()), results);
}

Value Scatter::apply(Region &body, ArrayRef<Value> operands,
                     ValueRange rest) const {
  if (body.empty())
    return operands.front();
  return mapLanes(b, operands, [&](ArrayRef<Value> bits) {
    Values arguments;
    for (auto [own, argument] : llvm::zip(bits, body.getArguments()))
      arguments.push_back(fromBits(b, own, argument.getType()));
    llvm::append_range(arguments, rest);
    return toBits(b, txplan::inlineBody(b, body, arguments, kernel.captured));
  });
}

Value Scatter::emitCombine(Value old, Value update) const {
  return apply(op.getCombiner(), {old, update});
}

void Scatter::storeResult(const Cursor &slot, Value sum,
                          const Index &count) const {
  if (!op.getFinish().empty())
    sum = apply(op.getFinish(), sum, count.materialize(b));
  slot.store(Dest, apply(op.getNarrow(), sum));
}

SmallVector<Scatter::SlotAction>
Scatter::getOwnerActions(const Tables &own) const {
  auto loadCount = [=](const Cursor &slot) {
    return toIndex(b, slot.load(*own.counts, b.getI64Type()));
  };
  auto loadSum = [=](const Cursor &slot) {
    return slot.load(own.sums, getSumType());
  };
  SmallVector<SlotAction> actions;
  if (op.getResets() || widens() || own.counts)
    actions.emplace_back([=](const Cursor &slot) {
      if (op.getResets() || widens())
        slot.store(own.sums, loadStart(slot));
      if (own.counts)
        slot.store(*own.counts, toWord(b, 0));
    });
  actions.emplace_back([=](const Cursor &slot) {
    Value bits = loadUpdate(slot);
    if (!op.getCombiner().empty())
      bits = emitCombine(loadSum(slot), bits);
    slot.store(own.sums, bits);
    if (own.counts)
      slot.store(*own.counts, toWord(b, loadCount(slot) + 1));
  });
  if (own.counts)
    actions.emplace_back([=](const Cursor &slot) {
      // Clearing the count finishes a slot only once.
      Index count = loadCount(slot);
      emitIf(b, count != 0, [&] {
        storeResult(slot, loadSum(slot), count);
        slot.store(*own.counts, toWord(b, 0));
      });
    });
  else if (widens())
    actions.emplace_back(
        [=](const Cursor &slot) { storeResult(slot, loadSum(slot)); });
  return actions;
}

void Scatter::walkLine(const Cursor &line, const Loop &along,
                       ArrayRef<SlotAction> actions) const {
  for (const SlotAction &action : actions)
    emitFor(b, 0, along.size, 1, [&](const Index &position) {
      atSlot(line.advance(along, position), action);
    });
}
