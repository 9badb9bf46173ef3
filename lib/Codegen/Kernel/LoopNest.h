//===- LoopNest.h - Loops over byte addresses -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_KERNEL_LOOPNEST_H
#define TENSORX_LIB_CODEGEN_KERNEL_LOOPNEST_H

#include "Codegen/Kernel/ControlFlow.h"
#include "tensorx/Dialect/TxPlan/IR/Piece.h"

namespace mlir::tx {

/// A memref as numbers. Its strides count elements.
struct StridedView {
  Index address;
  Shape sizes, strides;
};

StridedView getStridedView(ImplicitLocOpBuilder &b, Value memref);

/// A loop, with one stride in bytes for each access of its nest.
struct Loop {
  /// The loop over groups of `trips` trips. The last may be partial.
  Loop coarsen(const Index &trips) const;

  Index size;
  Shape strides;
};

void swapIf(const Condition &condition, Loop &first, Loop &second);

/// Loops that walk several buffers in step, outermost first. An access may also
/// be a plain counter, whose "address" is the number itself.
struct LoopNest {
  Index countPoints() const;
  bool isStatic() const;
  /// A number that a power of two divides if it divides the start of every row
  /// of `access`, moved by `offset`.
  Index getMisalignment(unsigned access, const Index &offset = 0) const;
  /// Adds an access with one stride for each loop, and returns its number.
  unsigned addAccess(const Index &base, ArrayRef<Index> strides);
  /// Adds loops of one trip on the outside.
  void padTo(size_t numLoops);
  Loop takeLoop(unsigned position);

  /// Reverses the loops along which access 0 goes down.
  void walkUpward();
  /// Puts the loops with the longest strides of access 0 first.
  void sortByStride();
  /// Merges neighboring loops that walk every buffer as one loop would, at run
  /// time where that is not known sooner. At least two loops remain, and the
  /// last two are the innermost with more than one trip.
  void collapse();

  Shape bases;
  SmallVector<Loop, 0> loops;
};

LoopNest getLoopNest(ImplicitLocOpBuilder &b, const Shape &sizes,
                     ArrayRef<txplan::Source> accesses);
/// The nest of `piece`: access 0 is `dest`, and the sources follow.
LoopNest getLoopNest(ImplicitLocOpBuilder &b, const txplan::Piece &piece,
                     Value dest);

/// The stride in bytes of each lookup of a gathered source.
Shape getLookupStrides(ImplicitLocOpBuilder &b, const txplan::Source &source);

/// One point of a nest. Bases and offsets stay apart, so that LLVM sees how
/// pointers advance.
class Cursor {
public:
  Cursor(ImplicitLocOpBuilder &b, const Shape &bases, txplan::Memory memory)
      : b(&b), bases(bases), offsets(bases.size()), memory(memory) {}

  Cursor advance(const Loop &loop, const Index &trips) const;
  /// Advances to the point at `position` in the row-major order of `loops`.
  Cursor seek(ArrayRef<Loop> loops, Index position) const;

  /// Moves one access alone.
  Cursor shift(unsigned access, const Index &bytes) const;

  Index getNumber(unsigned access) const;
  txplan::Memory getMemory() const { return memory; }
  Value getPointer(unsigned access) const;
  /// On the device, an access is aligned to its size, or to 16 bytes.
  Value load(unsigned access, Type type) const;
  void store(unsigned access, Value value) const;

private:
  unsigned getAlignment(Type type) const;

  ImplicitLocOpBuilder *b;
  Shape bases, offsets;
  txplan::Memory memory;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_KERNEL_LOOPNEST_H
