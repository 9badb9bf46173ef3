//===- LoopNest.cpp - Loops over byte addresses ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/LoopNest.h"

#include "Codegen/Kernel/Elements.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"

using namespace mlir;
using namespace mlir::tx;

StridedView tx::getStridedView(ImplicitLocOpBuilder &b, Value memref) {
  while (auto castOp = memref.getDefiningOp<memref::CastOp>())
    memref = castOp.getSource();
  if (auto view = memref.getDefiningOp<txplan::ViewOp>())
    return {{b, view.getAddress()},
            toIndices(b, view.getSizes()),
            toIndices(b, view.getStrides())};

  // Every memref is some txplan.view, whose offset is part of its address.
  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  StridedView view;
  view.address = {
      b, memref::ExtractAlignedPointerAsIndexOp::create(b, memref).getResult()};
  for (OpFoldResult size : metadata.getConstifiedMixedSizes())
    view.sizes.emplace_back(b, size);
  for (OpFoldResult stride : metadata.getConstifiedMixedStrides())
    view.strides.emplace_back(b, stride);
  return view;
}

//===----------------------------------------------------------------------===//
// LoopNest
//===----------------------------------------------------------------------===//

Index LoopNest::countPoints() const {
  Index count = 1;
  for (const Loop &loop : loops)
    count = count * loop.size;
  return count;
}

bool LoopNest::isStatic() const {
  return llvm::all_of(loops, [](const Loop &loop) {
    return loop.size.isConstant() &&
           llvm::all_of(loop.strides, std::mem_fn(&Index::isConstant));
  });
}

Index LoopNest::getMisalignment(unsigned access, const Index &offset) const {
  Index bits = 0;
  for (const Loop &loop : ArrayRef(loops).drop_back())
    bits = bits | loop.strides[access];
  return bits | (bases[access] + offset);
}

unsigned LoopNest::addAccess(const Index &base, ArrayRef<Index> strides) {
  for (auto [loop, stride] : llvm::zip_equal(loops, strides))
    loop.strides.push_back(stride);
  bases.push_back(base);
  return bases.size() - 1;
}

void LoopNest::padTo(size_t numLoops) {
  if (loops.size() < numLoops)
    loops.insert(loops.begin(), numLoops - loops.size(),
                 Loop{1, Shape(bases.size())});
}

Loop LoopNest::takeLoop(unsigned position) {
  Loop loop = loops[position];
  loops.erase(loops.begin() + position);
  return loop;
}

Loop Loop::coarsen(const Index &trips) const {
  Loop coarse = {ceilDiv(size, trips), strides};
  for (Index &stride : coarse.strides)
    stride = stride * trips;
  return coarse;
}

void tx::swapIf(const Condition &condition, Loop &first, Loop &second) {
  auto exchange = [&](Index &one, Index &other) {
    Index was = std::exchange(one, select(condition, other, one));
    other = select(condition, was, other);
  };
  exchange(first.size, second.size);
  for (auto [one, other] : llvm::zip_equal(first.strides, second.strides))
    exchange(one, other);
}

void LoopNest::walkUpward() {
  for (Loop &loop : loops) {
    if (loop.size.is(1))
      continue;
    Condition descends = loop.strides[0] < 0;
    if (descends.isFalse())
      continue;
    Index last = select(descends, loop.size - 1, 0);
    for (auto [base, stride] : llvm::zip_equal(bases, loop.strides)) {
      base = base + last * stride;
      stride = select(descends, 0 - stride, stride);
    }
  }
}

void LoopNest::sortByStride() {
  for (size_t sorted = 1; sorted < loops.size(); ++sorted)
    for (size_t at = sorted; at > 0; --at)
      swapIf(loops[at - 1].strides[0] < loops[at].strides[0], loops[at - 1],
             loops[at]);
}

/// Merges each loop into its inner neighbor where it can, and leaves a loop of
/// one trip in its place. The number of loops must not depend on run time.
static void mergeInward(MutableArrayRef<Loop> loops) {
  for (size_t position = 1; position < loops.size(); ++position) {
    Loop &outer = loops[position - 1], &inner = loops[position];
    Condition continues = true;
    for (auto [far, near] : llvm::zip(outer.strides, inner.strides))
      continues = continues & (far == near * inner.size);
    Condition takesOver = !continues & (inner.size == 1);
    Condition merges = continues | takesOver;
    for (auto [far, near] : llvm::zip(outer.strides, inner.strides)) {
      near = select(takesOver, far, near);
      far = select(merges, 0, far);
    }
    inner.size = select(merges, outer.size * inner.size, inner.size);
    outer.size = select(merges, 1, outer.size);
  }
}

void LoopNest::collapse() {
  auto dropSingleTrips = [&] {
    llvm::erase_if(loops, [](const Loop &loop) { return loop.size.is(1); });
  };
  dropSingleTrips();
  mergeInward(loops);
  dropSingleTrips();
  if (loops.size() > 2 && !isStatic())
    mergeInward(MutableArrayRef(loops).drop_back());
  padTo(2);
}

LoopNest tx::getLoopNest(ImplicitLocOpBuilder &b, const txplan::Piece &piece,
                         Value dest) {
  SmallVector<txplan::Source, 2> accesses = {{dest, piece.dest}};
  accesses.append(piece.sources);
  return getLoopNest(b, piece.sizes, accesses);
}

LoopNest tx::getLoopNest(ImplicitLocOpBuilder &b, const Shape &sizes,
                         ArrayRef<txplan::Source> accesses) {
  LoopNest nest;
  for (const Index &size : sizes)
    nest.loops.push_back({size, {}});
  for (const auto &[buffer, window, lookups] : accesses) {
    StridedView view = {{b, buffer}, {}, {Index(1)}};
    int64_t unit = 1;
    if (auto type = dyn_cast<MemRefType>(buffer.getType())) {
      view = getStridedView(b, buffer);
      unit = getStorageBytes(type.getElementType());
    }
    Shape strides(sizes.size());
    for (auto [coordinate, elements] : llvm::zip(window, view.strides)) {
      Index bytes = elements * unit;
      view.address = view.address + coordinate.start * bytes;
      for (auto [stride, step] : llvm::zip(strides, coordinate.steps))
        stride = stride + step * bytes;
    }
    nest.addAccess(view.address, strides);
  }
  return nest;
}

Shape tx::getLookupStrides(ImplicitLocOpBuilder &b,
                           const txplan::Source &source) {
  if (!source.isGathered())
    return {};
  StridedView view = getStridedView(b, source.buffer);
  int64_t unit = getStorageBytes(getElementTypeOrSelf(source.buffer));
  Shape strides;
  for (const Shape &steps : source.lookups) {
    Index stride = 0;
    for (auto [step, elements] : llvm::zip_equal(steps, view.strides))
      stride = stride + step * elements;
    strides.push_back(stride * unit);
  }
  return strides;
}

//===----------------------------------------------------------------------===//
// Cursor
//===----------------------------------------------------------------------===//

Cursor Cursor::advance(const Loop &loop, const Index &trips) const {
  Cursor moved = *this;
  for (auto [offset, stride] : llvm::zip_equal(moved.offsets, loop.strides))
    offset = offset + trips * stride;
  return moved;
}

Cursor Cursor::seek(ArrayRef<Loop> loops, Index position) const {
  Cursor moved = *this;
  loops = loops.drop_while([](const Loop &loop) { return loop.size.is(1); });
  for (const Loop &loop : llvm::reverse(loops)) {
    if (&loop == &loops.front())
      return moved.advance(loop, position);
    Index rest = position / loop.size;
    moved = moved.advance(loop, position - rest * loop.size);
    position = rest;
  }
  return moved;
}

Cursor Cursor::shift(unsigned access, const Index &bytes) const {
  Cursor moved = *this;
  moved.offsets[access] = offsets[access] + bytes;
  return moved;
}

Index Cursor::getNumber(unsigned access) const {
  return bases[access] + offsets[access];
}

Value Cursor::getPointer(unsigned access) const {
  Value base = toPointer(*b, bases[access], memory);
  if (offsets[access].is(0))
    return base;
  return LLVM::GEPOp::create(*b, base.getType(), b->getI8Type(), base,
                             toWord(*b, offsets[access]));
}

unsigned Cursor::getAlignment(Type type) const {
  if (memory == txplan::Memory::Host)
    return 1;
  auto vector = dyn_cast<VectorType>(type);
  // No instruction moves more, and scratch is aligned no further.
  return std::min<int64_t>(getStorageBytes(getElementTypeOrSelf(type)) *
                               (vector ? vector.getNumElements() : 1),
                           16);
}

Value Cursor::load(unsigned access, Type type) const {
  return LLVM::LoadOp::create(*b, type, getPointer(access), getAlignment(type));
}

void Cursor::store(unsigned access, Value value) const {
  LLVM::StoreOp::create(*b, value, getPointer(access),
                        getAlignment(value.getType()));
}
