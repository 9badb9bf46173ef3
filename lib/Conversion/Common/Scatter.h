//===- Scatter.h - What the scatter schedules share -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CONVERSION_COMMON_SCATTER_H
#define TENSORX_LIB_CONVERSION_COMMON_SCATTER_H

#include "Common/ArgumentTable.h"
#include "Common/HostModule.h"

namespace mlir::tx {

/// A `txplan.scatter` as loops. A *line* is all the updates that differ only
/// along the axis: no other update can hit their slots.
class Scatter {
public:
  enum Access : uint8_t { Dest, Indices, Values };

  /// Emits one step of an update, given a cursor at its slot.
  using Step = std::function<void(const Cursor &)>;

  /// Calls `emit` with a scatter whose host code runs only if there are
  /// updates.
  static void lower(ImplicitLocOpBuilder &b, HostModule &host,
                    txplan::ScatterOp op, function_ref<void(Scatter &)> emit);

  //===--------------------------------------------------------------------===//
  // On the host
  //===--------------------------------------------------------------------===//

  /// Allocates uninitialized scratch with an entry for each slot of each line,
  /// until `releaseTables`. Lines along which `sizes` is 1 share theirs. Where
  /// slots far outnumber updates, entries are found by hashing, so that the
  /// scratch does not grow with the destination.
  unsigned addSlotTable(int64_t elementBytes, const Shape &sizes);
  /// Adds an access that counts the updates of a line.
  unsigned addPosition();
  void releaseTables();
  Shape getSizes() const;

  /// A job whose points are lines, or updates. `sizes` replaces the trip
  /// counts.
  Job getJobByLine() const;
  Job getJobByUpdate(const Shape &sizes) const;

  //===--------------------------------------------------------------------===//
  // In a kernel
  //===--------------------------------------------------------------------===//

  /// Binds the extras of a loaded job. A job by line gives its loop along the
  /// axis.
  Loop enterByLine(Job &job);
  void enterByUpdate(Job &job);

  /// Runs `step` at the slot of the update at `cursor`, or records a bad index.
  void atSlot(const Cursor &cursor,
              function_ref<void(const Cursor &)> step) const;

  /// The passes over a line for a thread that owns it. `counts` is a table of
  /// 64-bit words if the op has a `finish`.
  SmallVector<Step> getOwnerSteps(std::optional<unsigned> counts) const;

  IntegerType getBits() const { return getBitsType(type); }
  /// These take and give bits.
  Value emitInitial() const;
  Value emitCombine(Value old, Value update) const;
  Value emitFinish(Value accumulated, const Index &count) const;

  mutable txplan::ScatterOp op;
  LoopNest nest;
  Loop slots;

private:
  Scatter(ImplicitLocOpBuilder &b, HostModule &host, txplan::ScatterOp op);
  Job getJob(LoopNest points, ArrayRef<Loop> others) const;
  Loop takeLoop(Job &job) const;
  unsigned addTable(int64_t elementBytes, Shape extents,
                    const Index &numEntries);
  Index findEntry(const Cursor &line, const Index &slot) const;
  void recordBadIndex(const Index &index) const;

  ImplicitLocOpBuilder &b;
  HostModule &host;
  Type type;
  txplan::Memory memory;
  Index status, message;
  Shape tables;
  /// Like `slots`, for the tables. If the sizes differ, `keys` is the table
  /// that tells which slot has each entry.
  Loop entries;
  std::optional<unsigned> keys;
  Captures captures;

  /// The copies of these inside the current kernel.
  struct {
    Loop slots, entries;
    Index status, message;
    IRMapping captured;
  } kernel;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CONVERSION_COMMON_SCATTER_H
