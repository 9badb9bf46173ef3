//===- Formula.h - What a kernel computes at one point --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_KERNEL_FORMULA_H
#define TENSORX_LIB_CODEGEN_KERNEL_FORMULA_H

#include "Codegen/Kernel/Elements.h"
#include "Codegen/Kernel/LoopNest.h"

namespace mlir::tx {

/// Computes outputs from the sources of a nest. Output N is access N, and the
/// sources are the last accesses. It takes and gives bits.
class Formula {
public:
  struct Output {
    /// Null for a move.
    Region *body;
    /// The access of each of the body's arguments.
    SmallVector<unsigned> operands;
  };

  /// `buffers` has one entry for each access.
  Formula(ValueRange buffers, unsigned firstSource, ArrayRef<Output> outputs);

  bool isMove() const { return outputs.size() == 1 && !outputs[0].body; }
  unsigned getNumOutputs() const { return outputs.size(); }
  unsigned getNumAccesses() const { return types.size(); }
  auto getSources() const { return llvm::seq(firstSource, getNumAccesses()); }
  /// Whether the access gives a coordinate, and not an element in memory.
  bool isCounter(unsigned access) const { return counters[access]; }
  IntegerType getBits(unsigned access) const {
    return getBitsType(types[access]);
  }
  int64_t getBytes(unsigned access) const {
    return getBits(access).getWidth() / 8;
  }
  int64_t countOps() const;
  /// How many elements of its widest buffer fit in `bytes`.
  int64_t countLanes(int64_t bytes) const;
  /// Whether one kernel can serve both, given what each captures.
  bool isEquivalent(const Formula &other) const;

  /// On the host: the words that the bodies capture.
  Shape pack(ImplicitLocOpBuilder &b) const { return captures.pack(b); }
  /// In a kernel: binds the words that `pack` gave.
  void enter(ImplicitLocOpBuilder &b, ArrayRef<Index> words);

  Value loadSource(ImplicitLocOpBuilder &b, const Cursor &cursor,
                   unsigned access) const;
  /// Each of these has one entry for each access, and null for all but sources.
  Values loadSources(ImplicitLocOpBuilder &b, const Cursor &cursor) const;
  Values apply(ImplicitLocOpBuilder &b, ArrayRef<Value> sources) const;
  /// Applies it to each lane of vectors. A source that is a scalar serves all
  /// lanes, and a counter advances along `row`.
  Values applyToLanes(ImplicitLocOpBuilder &b, ArrayRef<Value> sources,
                      const Loop &row, int64_t lanes) const;

  /// Computes and stores the outputs at `cursor`.
  void emitPoint(ImplicitLocOpBuilder &b, const Cursor &cursor) const;
  void storeOutputs(const Cursor &cursor, ArrayRef<Value> bits) const;

private:
  SmallVector<Type> types;
  SmallVector<bool> counters;
  unsigned firstSource;
  SmallVector<Output, 1> outputs;
  Captures captures;
  IRMapping captured;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_KERNEL_FORMULA_H
