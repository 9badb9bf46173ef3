//===- ArgumentTable.h - What one kernel call is given --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_COMMON_ARGUMENTTABLE_H
#define TENSORX_LIB_CONVERSION_COMMON_ARGUMENTTABLE_H

#include "Common/Elements.h"
#include "Common/LoopNest.h"

namespace mlir::tx {

/// A nest for a kernel to run, and the other numbers that it needs.
struct Job {
  LoopNest nest;
  Shape extras;
};

/// Lays out jobs of one form as an array of words. A number that is the same
/// constant in all jobs takes no room, since it is compiled into the kernel.
/// One that all jobs share takes one word, and the others one for each job. So
/// the size of a kernel does not depend on how many jobs it runs.
class ArgumentTable {
public:
  explicit ArgumentTable(ArrayRef<Job> jobs);

  int64_t getNumJobs() const { return rows.size(); }
  int64_t getNumWords() const { return numShared + getNumJobs() * numOwn; }

  void store(ImplicitLocOpBuilder &b, Value table) const;
  Job load(ImplicitLocOpBuilder &b, Value table, const Index &job) const;
  /// Loads only the last of the job's extras.
  Index loadLast(ImplicitLocOpBuilder &b, Value table, const Index &job) const;

private:
  struct Column {
    enum class Kind : uint8_t { Constant, Shared, Own } kind;
    int64_t word;
  };

  Index getWord(const Column &column, const Index &job) const;
  Index load(ImplicitLocOpBuilder &b, Value table, const Index &job,
             size_t column) const;

  Job form;
  SmallVector<Shape, 0> rows;
  SmallVector<Column> columns;
  int64_t numShared = 0, numOwn = 0;
};

/// Pieces of an assemble that one kernel can run, as jobs of one form.
class PieceGroup {
public:
  /// All moves form one group, and each other piece its own.
  static SmallVector<PieceGroup, 0> collect(ImplicitLocOpBuilder &b,
                                            txplan::AssembleOp op);

  bool isMove() const { return body == nullptr; }
  StringRef getName() const { return isMove() ? "move" : "compute"; }
  ArrayRef<Job> getJobs() const { return jobs; }

  /// Access 0 is the destination.
  unsigned getNumAccesses() const { return types.size(); }
  /// Whether the access gives a coordinate, and not an element in memory.
  bool isCounter(unsigned access) const { return counters[access]; }
  IntegerType getBits(unsigned access) const {
    return getBitsType(types[access]);
  }
  int64_t getBytes(unsigned access) const {
    return getBits(access).getWidth() / 8;
  }

  /// In a kernel: collapses the loaded job if the host has not, and binds what
  /// the body captures.
  void enter(ImplicitLocOpBuilder &b, Job &job);
  /// The destination's bits, from those of each source.
  Value emitBody(ImplicitLocOpBuilder &b, ValueRange bits) const;
  Value loadSource(ImplicitLocOpBuilder &b, const Cursor &cursor,
                   unsigned access) const;
  /// Computes and stores the element at `cursor`.
  void emitPoint(ImplicitLocOpBuilder &b, const Cursor &cursor) const;

private:
  PieceGroup(const txplan::Piece &piece, Value dest);
  void unify();

  Region *body;
  SmallVector<Type> types;
  SmallVector<bool> counters;
  Captures captures;
  IRMapping captured;
  SmallVector<Job, 0> jobs;
  bool isCollapsed = false;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_COMMON_ARGUMENTTABLE_H
