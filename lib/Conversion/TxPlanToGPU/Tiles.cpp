//===- Tiles.cpp - Transposes through shared memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A block computes a square tile in the order of its source, and stores it in
// the order of its destination, so that both sides coalesce.

#include "TxPlanToGPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

/// A smaller side would leave most of a tile's threads idle.
static constexpr int64_t kMinSide = 16;

namespace {
class Tiling {
public:
  explicit Tiling(const Formula &formula)
      : formula(formula), bytes(formula.getBytes(0)), side(bytes > 4 ? 32 : 64),
        // One more bank in each row spreads a column over all banks.
        pitch(side * bytes + std::max<int64_t>(bytes, 4)) {}

  int64_t getSharedBytes() const { return side * pitch; }

  Job cut(const Job &job) const { return cutIntoSquares(job, side); }

  void emitTile(Launcher &launcher, const Cursor &corner, const Loop &rows,
                const Loop &columns, const Index &thread) const {
    ImplicitLocOpBuilder &b = launcher.b;
    Index height = rows.size - corner.getNumber(formula.getNumAccesses());
    Index width = columns.size - corner.getNumber(formula.getNumAccesses() + 1);
    Index fast = thread % side, slow = thread / side;
    auto forEachPass = [&](function_ref<void(const Index &)> emit) {
      emitFor(b, 0, side, kThreadsPerBlock / side,
              [&](const Index &pass) { emit(slow + pass); });
    };

    // With no branch around them, all loads can be in flight at once.
    Cursor source = corner.advance(rows, min(fast, height - 1));
    forEachPass([&](const Index &column) {
      Cursor at = source.advance(columns, min(column, width - 1));
      launcher.storeShared(column * pitch + fast * bytes,
                           formula.apply(b, formula.loadSources(b, at))[0]);
    });
    launcher.emitBarrier();
    Cursor dest = corner.advance(columns, fast);
    forEachPass([&](const Index &row) {
      Value bits =
          launcher.loadShared(fast * pitch + row * bytes, formula.getBits(0));
      emitIf(b, (row < height) & (fast < width),
             [&] { dest.advance(rows, row).store(0, bits); });
    });
  }

private:
  const Formula &formula;
  int64_t bytes, side, pitch;
};
} // namespace

SmallVector<Condition> tx::tryTiles(Launcher &launcher, PieceGroup &group) {
  const Formula &formula = group.formula;
  SmallVector<Condition> taken(group.jobs.size(), false);
  std::optional<unsigned> source = group.findTransposedSource();
  if (!source)
    return taken;

  Tiling tiling(formula);
  Work work = {[&](Job &job, const Share &share) {
    Loop columns = job.pop(), rows = job.pop();
    group.enter(launcher.b, job);
    tiling.emitTile(launcher, launcher.seek(job.nest, share.block), rows,
                    columns, share.thread);
  }};
  for (auto [given, suits] : llvm::zip(group.jobs, taken)) {
    Job job = given;
    suits = findTransposition(job.nest, *source, formula.getBytes(*source));
    for (const Loop &loop : ArrayRef(job.nest.loops).take_back(2))
      suits = suits & (loop.size >= kMinSide);
    job = tiling.cut(job);
    work.add(job, select(suits, job.nest.countPoints(), 0));
  }
  launcher.launch("transpose", work, tiling.getSharedBytes());
  return taken;
}
