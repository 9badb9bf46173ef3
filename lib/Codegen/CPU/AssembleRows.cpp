//===- AssembleRows.cpp - Moves and computes pieces row by row ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/CPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

namespace {
/// What the choice of a loop depends on, beside the tile itself.
struct Surroundings {
  /// The points of a whole row.
  Index width;
  /// Whether what follows a row will soon be needed, as in a concat.
  bool hasNeighbors;
  Condition isLarge;
};

/// Writes the contiguous rows of a tile, from a source that is contiguous too
/// or has one element for each row. How is decided once for all rows. Vectors
/// are split by LLVM into those that the target has.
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

/// Vectors do not help where stores are apart, so elements move in batches.
static void emitStridedMove(TaskLauncher &launcher, const Formula &formula,
                            const Cursor &row, const Loop &columns) {
  ImplicitLocOpBuilder &b = launcher.b;
  int64_t distance = launcher.tuning[Threshold::PrefetchPoints];
  // Each multiple of a dynamic stride takes a register.
  int64_t size =
      llvm::all_of(columns.strides, std::mem_fn(&Index::isConstant)) ? 8 : 4;
  Index numBatched = columns.size & -size;
  emitFor(b, 0, numBatched, size, [&](const Index &first) {
    Cursor ahead =
        row.advance(columns, min(first + distance, columns.size - 1));
    emitPrefetch(b, ahead, 0, 1);
    emitPrefetch(b, ahead, 1, 1);
    Cursor batch = row.advance(columns, first);
    for (int64_t item = 0; item < size; ++item)
      formula.emitPoint(b, batch.advance(columns, item));
  });
  emitFor(b, numBatched, columns.size, 1, [&](const Index &column) {
    formula.emitPoint(b, row.advance(columns, column));
  });
}

static void emitTile(TaskLauncher &launcher, const Formula &formula,
                     const Tile &tile, const Surroundings &around) {
  ImplicitLocOpBuilder &b = launcher.b;
  int64_t bytes = formula.getBytes(0);
  SmallVector<Shape, 3> guesses = {getDenseStrides(formula)};
  // A fill, and a reversal.
  if (formula.isMove())
    guesses.append({{bytes, 0}, {bytes, -bytes}});
  specialize(b, tile.columns, guesses, [&](const Loop &columns) {
    if (formula.isMove() && columns.strides[0].is(bytes) &&
        (columns.strides[1].is(bytes) || columns.strides[1].is(0)))
      return RowWriter(launcher, {tile.origin, tile.rows, columns},
                       formula.getBits(0), around)
          .emit();
    forEachPoint(b, tile.origin, tile.rows, [&](const Cursor &row) {
      if (formula.isMove() && !columns.strides[0].is(bytes))
        return emitStridedMove(launcher, formula, row, columns);
      forEachIndependentPoint(launcher, row, columns, [&](const Cursor &at) {
        formula.emitPoint(b, at);
      });
    });
  });
}

static void runRows(TaskLauncher &launcher, PieceGroup &group) {
  ImplicitLocOpBuilder &b = launcher.b;
  const Formula &formula = group.formula;
  int64_t bytesPerPoint = formula.getBytes(0) * formula.getNumOutputs();
  Index numPoints = 0;
  for (auto [job, runs] : llvm::zip_equal(group.jobs, group.conditions)) {
    if (!runs.isTrue())
      job.nest.loops.front().size =
          select(runs, job.nest.loops.front().size, 0);
    numPoints = numPoints + job.nest.countPoints();
  }
  Index isLarge = select(
      numPoints >= launcher.tuning[Threshold::MinStreamedBytes] / bytesPerPoint,
      1, 0);
  for (Job &job : group.jobs)
    job.set("is large", isLarge);

  launcher.runInBands(
      group.jobs, bytesPerPoint, [&](Job &job) { group.enter(b, job); },
      [&](Job &job, const Index &begin, const Index &end) {
        Surroundings around = {job.nest.loops.back().size,
                               group.jobs.size() > 1, job.get("is large") != 0};
        forEachTile(b, job.nest, begin, end, [&](const Tile &tile) {
          emitTile(launcher, formula, tile, around);
        });
      });
}

namespace {
struct AssembleRows : JobSchedule {
  explicit AssembleRows(TaskLauncher &launcher) : launcher(launcher) {}

  void emit(MutableArrayRef<PieceGroup> groups) override {
    for (PieceGroup &group : groups)
      runRows(launcher, group);
  }

  TaskLauncher &launcher;
};
} // namespace

std::unique_ptr<JobSchedule> onCPU::createAssembleRows(TaskLauncher &launcher) {
  return std::make_unique<AssembleRows>(launcher);
}
