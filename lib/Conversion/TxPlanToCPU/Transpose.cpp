//===- Transpose.cpp - Transposes through blocks in the cache -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A block is computed into a buffer in the order of its source. Then squares of
// it are transposed in registers, and stored in the order of the destination.
// So both sides are walked in runs, whose pitch cannot make them evict each
// other.

#include "TxPlanToCPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

/// Shuffles across more cost more, and memory is the limit anyway.
static constexpr int64_t kVectorBytes = 16;

/// Transposes a square of vectors, by perfect shuffles of its two halves.
static Values transpose(ImplicitLocOpBuilder &b, Values vectors) {
  auto count = static_cast<int32_t>(vectors.size());
  for (int32_t done = 1; done < count; done *= 2) {
    Values shuffled;
    for (int32_t item = 0; item < count; ++item) {
      SmallVector<int32_t> mask;
      for (int32_t lane = 0; lane < count; ++lane)
        mask.push_back(item % 2 * count / 2 + lane / 2 + lane % 2 * count);
      shuffled.push_back(LLVM::ShuffleVectorOp::create(
          b, vectors[item / 2], vectors[item / 2 + count / 2], mask));
    }
    vectors = std::move(shuffled);
  }
  return vectors;
}

namespace {
class Blocking {
public:
  Blocking(Dispatcher &dispatcher, const Formula &formula, unsigned source)
      : dispatcher(dispatcher), b(dispatcher.b), formula(formula),
        source(source), bytes(formula.getBytes(0)),
        lanes(std::min<int64_t>(kVectorBytes / bytes, 8)),
        side(bytes <= 2   ? 128
             : bytes <= 4 ? 64
                          : 32),
        pitch((side + lanes) * bytes) {}

  /// A smaller extent cannot hold a square, or gains nothing from one.
  static constexpr int64_t kMinExtent = 8;

  int64_t getBlockBytes() const { return side * side * bytes; }

  /// The last block also takes a rest that is too small for a square of
  /// vectors.
  Job cut(const Job &job) const { return cutIntoSquares(job, side, lanes - 1); }

  /// `rows` and `columns` are the loops that `cut` has pushed.
  void emitBlock(const Cursor &corner, Loop rows, Loop columns) const {
    unsigned counter = formula.getNumAccesses();
    for (Loop *loop : {&rows, &columns}) {
      Index left = loop->size - corner.getNumber(counter++);
      loop->size = select(left < side + lanes, left, side);
    }
    Index buffer = dispatcher.allocateOnStack((side + lanes) * pitch);
    emitCompute(corner, rows, columns, buffer);
    emitStores(corner, rows, columns, buffer);
  }

private:
  /// Each column of the block becomes a row of the buffer.
  void emitCompute(const Cursor &corner, Loop rows, Loop columns,
                   const Index &buffer) const {
    Shape bases = {buffer};
    for (unsigned access = 1; access < rows.strides.size(); ++access)
      bases.push_back(corner.getNumber(access));
    rows.strides[0] = bytes;
    rows.strides[source] = formula.getBytes(source);
    columns.strides[0] = pitch;
    Cursor start(b, bases, txplan::Memory::Host);
    forEachPoint(b, start, columns, [&](const Cursor &column) {
      forEachIndependentPoint(dispatcher, column, rows, [&](const Cursor &at) {
        formula.emitPoint(b, at);
      });
    });
  }

  /// The last square of each side overlaps the one before.
  void emitStores(const Cursor &corner, const Loop &rows, const Loop &columns,
                  const Index &buffer) const {
    Cursor start(b, {corner.getNumber(0), buffer}, txplan::Memory::Host);
    Loop down = {rows.size, {rows.strides[0], bytes}};
    Loop across = {columns.size, {bytes, pitch}};
    emitFor(b, 0, down.size, lanes, [&](const Index &row) {
      Cursor first = start.advance(down, min(row, down.size - lanes));
      emitFor(b, 0, across.size, lanes, [&](const Index &column) {
        emitSquare(first.advance(across, min(column, across.size - lanes)),
                   down, across);
      });
    });
  }

  void emitSquare(const Cursor &at, const Loop &down,
                  const Loop &across) const {
    Type type = formula.getBits(0);
    if (lanes > 1)
      type = VectorType::get(lanes, type);
    Values vectors;
    for (int64_t lane = 0; lane < lanes; ++lane)
      vectors.push_back(at.advance(across, lane).load(1, type));
    vectors = transpose(b, vectors);
    for (int64_t lane = 0; lane < lanes; ++lane)
      at.advance(down, lane).store(0, vectors[lane]);
  }

  Dispatcher &dispatcher;
  ImplicitLocOpBuilder &b;
  const Formula &formula;
  unsigned source;
  int64_t bytes, lanes, side, pitch;
};
} // namespace

void tx::takeTransposes(Dispatcher &dispatcher, PieceGroup &group) {
  ImplicitLocOpBuilder &b = dispatcher.b;
  const Formula &formula = group.formula;
  std::optional<unsigned> source = group.findTransposedSource();
  if (!source)
    return;

  Blocking blocking(dispatcher, formula, *source);
  SmallVector<Job, 0> jobs;
  for (Job &given : group.jobs) {
    Job job = given;
    Condition suits =
        findTransposition(job.nest, *source, formula.getBytes(*source));
    suits = suits & (job.nest.loops.back().strides[0] == formula.getBytes(0));
    for (const Loop &loop : ArrayRef(job.nest.loops).take_back(2))
      suits = suits & (loop.size >= Blocking::kMinExtent);
    if (suits.isFalse())
      continue;
    jobs.push_back(blocking.cut(job));
    Index &taken = jobs.back().nest.loops.front().size;
    Index &left = given.nest.loops.front().size;
    taken = select(suits, taken, 0);
    left = select(suits, 0, left);
  }

  Loop rows, columns;
  dispatcher.runInBands(
      "transpose", jobs, blocking.getBlockBytes(),
      [&](Job &job) {
        columns = job.pop();
        rows = job.pop();
        group.enter(b, job);
      },
      [&](Job &job, const Index &begin, const Index &end) {
        emitFor(b, begin, end, 1, [&](const Index &block) {
          blocking.emitBlock(getOrigin(b, job.nest).seek(job.nest.loops, block),
                             rows, columns);
        });
      });
}
