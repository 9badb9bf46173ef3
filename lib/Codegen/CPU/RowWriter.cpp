//===- RowWriter.cpp - Copies and fills contiguous rows -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/CPU/RowWriter.h"

using namespace mlir;
using namespace mlir::tx;

namespace {
/// How to write is decided once for all rows. Vectors are split by LLVM into
/// those that the target has.
class RowWriter {
public:
  RowWriter(TaskLauncher &launcher, const Tile &tile, IntegerType bits,
            const Surroundings &around)
      : launcher(launcher), b(launcher.b), tile(tile), around(around),
        bits(bits), elementBytes(bits.getWidth() / 8),
        bytes(tile.columns.size * elementBytes),
        maxBytes(
            (around.width * elementBytes).getConstant().value_or(INT64_MAX)),
        fills(tile.columns.strides[1].is(0)) {}

  void emit() const {
    emitIf(
        b, isAtLeast(launcher.tuning[Threshold::LongRowBytes]),
        [&] { emitLongRows(); },
        [&] {
          emitIf(
              b, isAtLeast(kCacheLineBytes), [&] { emitMediumRows(); },
              [&] { emitShortRows(kCacheLineBytes / 2); });
        });
  }

private:
  struct Row {
    Cursor at(const Index &offset) const {
      return start.advance({0, {1, 1}}, offset);
    }

    Cursor start;
    /// Null for a copy.
    Value element;
  };

  Condition isAtLeast(int64_t count) const {
    if (count <= elementBytes || count > maxBytes)
      return count <= elementBytes;
    return bytes >= count;
  }

  void forEachRow(function_ref<void(const Row &)> emitRow) const {
    forEachPoint(b, tile.origin, tile.rows, [&](const Cursor &start) {
      emitRow(
          {start, fills ? start.load(1, VectorType::get(1, bits)) : Value()});
    });
  }

  Value load(const Row &row, const Index &offset, int64_t count) const {
    if (!fills)
      return row.at(offset).load(1, VectorType::get(count, b.getI8Type()));
    return LLVM::ShuffleVectorOp::create(
        b, row.element, row.element,
        SmallVector<int32_t>(count / elementBytes));
  }

  void emitVector(const Row &row, const Index &offset,
                  int64_t count = kCacheLineBytes) const {
    row.at(offset).store(0, load(row, offset, count));
  }

  /// Fetches ahead of `offset`: past the row's end, its neighbors if it has
  /// any, and else the next row.
  void prefetch(const Row &row, const Index &offset) const {
    const Tuning &tuning = launcher.tuning;
    Index distance = around.hasNeighbors
                         ? Index(tuning[Threshold::BandPrefetchBytes])
                         : min(tuning[Threshold::PrefetchBytes],
                               max(bytes, tuning[Threshold::LongRowBytes]));
    Index ahead = offset + distance;
    for (unsigned access = 0; access < (fills ? 1 : 2); ++access) {
      Index gap = around.hasNeighbors ? 0 : tile.rows.strides[access] - bytes;
      emitPrefetch(b, row.at(ahead + select(ahead < bytes, 0, gap)), access, 1);
    }
  }

  /// The last vector overlaps the one before, in place of a scalar tail.
  void emitVectors(const Row &row, const Index &begin, bool isLong) const {
    Index last = bytes - kCacheLineBytes;
    auto emitNext = [&](const Index &offset) {
      if (isLong || around.hasNeighbors)
        prefetch(row, offset);
      emitVector(row, offset);
    };
    emitFor(b, begin, last, kCacheLineBytes, emitNext);
    emitNext(last);
  }

  void emitMemmove(const Row &row, const Index &begin, const Index &end) const {
    Cursor at = row.at(begin);
    LLVM::MemmoveOp::create(b, at.getPointer(0), at.getPointer(1),
                            toWord(b, end - begin), /*isVolatile=*/false);
  }

  /// Where the first whole line of the cache starts.
  static Index findLine(const Row &row) {
    return (0 - row.start.getNumber(0)) & (kCacheLineBytes - 1);
  }

  /// A line that is streamed must get no ordinary store.
  void emitStream(const Row &row) const {
    Index begin = findLine(row);
    Index end = begin + ((bytes - begin) & -kCacheLineBytes);
    emitMemmove(row, 0, begin);
    emitFor(b, begin, end, kCacheLineBytes, [&](const Index &offset) {
      launcher.stream(load(row, offset, kCacheLineBytes),
                      row.at(offset).getPointer(0));
    });
    emitMemmove(row, end, bytes);
  }

  /// A fill gains nothing from streaming.
  void emitLongRows() const {
    forEachRow([&](const Row &row) {
      emitIf(
          b, fills ? false : around.isLarge, [&] { emitStream(row); },
          [&] {
            emitVector(row, 0);
            emitVectors(row, findLine(row) & -elementBytes, /*isLong=*/true);
          });
    });
  }

  void emitMediumRows() const {
    forEachRow([&](const Row &row) { emitVectors(row, 0, /*isLong=*/false); });
  }

  /// Two vectors that overlap cover a row of less than twice their size.
  void emitShortRows(int64_t count) const {
    auto emitRow = [&](const Row &row) {
      emitVector(row, 0, count);
      if (count > elementBytes && count < maxBytes)
        emitVector(row, bytes - count, count);
    };
    emitIf(
        b, isAtLeast(count), [&] { forEachRow(emitRow); },
        [&] { emitShortRows(count / 2); });
  }

  TaskLauncher &launcher;
  ImplicitLocOpBuilder &b;
  const Tile &tile;
  const Surroundings &around;
  IntegerType bits;
  int64_t elementBytes;
  Index bytes;
  int64_t maxBytes;
  bool fills;
};
} // namespace

void tx::writeRows(TaskLauncher &launcher, const Tile &tile, IntegerType bits,
                   const Surroundings &around) {
  RowWriter(launcher, tile, bits, around).emit();
}
