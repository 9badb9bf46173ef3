//===- Formula.cpp - What a kernel computes at one point ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/Formula.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tx;

Formula::Formula(ValueRange buffers, unsigned firstSource,
                 ArrayRef<Output> outputs)
    : types(llvm::map_range(buffers.getTypes(), txplan::getBodyType)),
      counters(llvm::map_range(buffers.getTypes(), llvm::IsaPred<IndexType>)),
      firstSource(firstSource), outputs(outputs),
      captures(llvm::map_to_vector(outputs, std::mem_fn(&Output::body))) {}

int64_t Formula::countOps() const {
  int64_t count = 0;
  for (const Output &output : outputs)
    count += output.body ? llvm::range_size(output.body->getOps()) : 0;
  return count;
}

int64_t Formula::countLanes(int64_t bytes) const {
  int64_t widest = getBytes(0);
  for (unsigned access : getSources())
    if (!isCounter(access))
      widest = std::max(widest, getBytes(access));
  return bytes / widest;
}

bool Formula::isEquivalent(const Formula &other) const {
  if (isMove() && other.isMove())
    return getBits(0) == other.getBits(0);
  IRMapping twins;
  if (types != other.types || counters != other.counters ||
      !captures.match(other.captures, twins))
    return false;
  auto areTwins = [&](Value own, Value theirs) {
    return success(twins.lookupOrNull(own) == theirs);
  };
  auto makeTwins = [&](Value own, Value theirs) { twins.map(own, theirs); };
  return llvm::equal(
      outputs, other.outputs, [&](const Output &own, const Output &theirs) {
        if (own.operands != theirs.operands || !own.body || !theirs.body)
          return own.operands == theirs.operands && own.body == theirs.body;
        return OperationEquivalence::isRegionEquivalentTo(
            own.body, theirs.body, areTwins, makeTwins,
            OperationEquivalence::IgnoreLocations);
      });
}

void Formula::enter(ImplicitLocOpBuilder &b, ArrayRef<Index> words) {
  captured = captures.unpack(b, words);
}

Value Formula::loadSource(ImplicitLocOpBuilder &b, const Cursor &cursor,
                          unsigned access) const {
  return isCounter(access) ? toWord(b, cursor.getNumber(access))
                           : cursor.load(access, getBits(access));
}

Values Formula::loadSources(ImplicitLocOpBuilder &b,
                            const Cursor &cursor) const {
  Values sources(getNumAccesses());
  for (unsigned access : getSources())
    sources[access] = loadSource(b, cursor, access);
  return sources;
}

Values Formula::apply(ImplicitLocOpBuilder &b, ArrayRef<Value> sources) const {
  Values results;
  for (const Output &output : outputs) {
    if (!output.body) {
      results.push_back(sources[output.operands.front()]);
      continue;
    }
    Values elements;
    for (unsigned access : output.operands)
      elements.push_back(fromBits(b, sources[access], types[access]));
    results.push_back(
        toBits(b, txplan::inlineBody(b, *output.body, elements, captured)));
  }
  return results;
}

Values Formula::applyToLanes(ImplicitLocOpBuilder &b, ArrayRef<Value> sources,
                             const Loop &row, int64_t lanes) const {
  if (isMove() && isa<VectorType>(sources.back().getType()))
    return {sources.back()};
  SmallVector<Values> results(getNumOutputs());
  for (int64_t lane = 0; lane < lanes; ++lane) {
    Values elements(sources);
    for (unsigned access : getSources()) {
      Value &element = elements[access];
      if (isCounter(access))
        element = toWord(b, toIndex(b, element) + row.strides[access] * lane);
      else if (isa<VectorType>(element.getType()))
        element = vector::ExtractOp::create(b, element, lane);
    }
    for (auto [result, bits] : llvm::zip(results, apply(b, elements)))
      result.push_back(bits);
  }
  return llvm::map_to_vector<6>(results, [&](const Values &bits) -> Value {
    return vector::FromElementsOp::create(
        b, VectorType::get(lanes, bits.front().getType()), bits);
  });
}

void Formula::emitPoint(ImplicitLocOpBuilder &b, const Cursor &cursor) const {
  storeOutputs(cursor, apply(b, loadSources(b, cursor)));
}

void Formula::storeOutputs(const Cursor &cursor, ArrayRef<Value> bits) const {
  for (auto [output, value] : llvm::enumerate(bits))
    cursor.store(output, value);
}
