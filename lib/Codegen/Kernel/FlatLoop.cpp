//===- FlatLoop.cpp - Several loops, walked as one ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/FlatLoop.h"

using namespace mlir;
using namespace mlir::tx;

FlatLoop::FlatLoop(LoopNest &nest, unsigned first, unsigned count) {
  ArrayRef<Loop> loops = ArrayRef(nest.loops).slice(first, count);
  Loop flat = loops.back();
  // The strides with which the next loop would continue those so far.
  Shape continued = flat.strides;
  for (size_t inner = count - 1; inner > 0; --inner) {
    const Loop &outer = loops[inner - 1];
    Loop seam = {flat.size, {}};
    Condition jumps = false;
    for (auto [stride, own] : llvm::zip_equal(continued, outer.strides)) {
      Index even = stride * loops[inner].size;
      stride = select(outer.size == 1, even, own);
      seam.strides.push_back(stride - even);
      jumps = jumps | (seam.strides.back() != 0);
    }
    seam.size = select(jumps, seam.size, 0);
    if (!seam.size.is(0))
      seams.push_back(seam);
    flat.size = flat.size * outer.size;
  }
  nest.loops.erase(nest.loops.begin() + first + 1,
                   nest.loops.begin() + first + count);
  nest.loops[first] = flat;
}

Index FlatLoop::getSkew(unsigned access) const {
  Index skew = 0;
  for (const Loop &seam : seams)
    skew = skew | seam.strides[access];
  return skew;
}

Shape FlatLoop::pack() const {
  Shape words;
  for (const Loop &seam : seams) {
    words.push_back(seam.size);
    words.append(seam.strides);
  }
  return words;
}

FlatLoop FlatLoop::unpack(ArrayRef<Index> words) const {
  FlatLoop loaded = *this;
  for (Loop &seam : loaded.seams) {
    seam.size = words.consume_front();
    for (Index &stride : seam.strides)
      stride = words.consume_front();
  }
  return loaded;
}

Cursor FlatLoop::correct(ImplicitLocOpBuilder &b, Cursor cursor,
                         const Index &position) const {
  for (const Loop &seam : seams) {
    Index crossed(
        b, emitChoice(
               b, seam.size != 0,
               [&] { return Values{(position / seam.size).materialize(b)}; },
               [&] { return Values{Index(0).materialize(b)}; })[0]);
    for (auto [access, stride] : llvm::enumerate(seam.strides))
      cursor = cursor.shift(access, crossed * stride);
  }
  return cursor;
}
