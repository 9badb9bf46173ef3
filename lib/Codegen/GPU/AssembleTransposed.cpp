//===- AssembleTransposed.cpp - Transposes through shared memory ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A block computes a square tile in the order of its source, and stores it in
// the order of its destination, so that both sides coalesce.

#include "Codegen/GPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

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

static void launchTiles(Launcher &launcher, PieceGroup &group) {
  Tiling tiling(group.formula);
  Work work = {[&](Job &job, const Share &share) {
    group.enter(launcher.b, job);
    tiling.emitTile(launcher, launcher.seek(job.nest, share.block),
                    job.getLoop("rows"), job.getLoop("columns"), share.thread);
  }};
  for (auto [given, runs] : llvm::zip_equal(group.jobs, group.conditions)) {
    Job job = tiling.cut(Transposition::match(group, given)->job);
    work.add(job, select(runs, job.nest.countPoints(), 0));
  }
  launcher.launch({}, work, tiling.getSharedBytes());
}

namespace {
struct AssembleTransposed : JobSchedule {
  explicit AssembleTransposed(Launcher &launcher) : launcher(launcher) {}

  Condition isLegal(const PieceGroup &group, const Job &job) override {
    std::optional<Transposition> found = Transposition::match(group, job);
    return found ? found->holds : false;
  }

  Condition pays(const PieceGroup &group, const Job &job) override {
    return Transposition::match(group, job)
        ->hasSides(launcher.tuning[Threshold::GpuTransposedMinSide]);
  }

  void emit(MutableArrayRef<PieceGroup> groups) override {
    for (PieceGroup &group : groups)
      launchTiles(launcher, group);
  }

  Launcher &launcher;
};
} // namespace

std::unique_ptr<JobSchedule>
onGPU::createAssembleTransposed(Launcher &launcher) {
  return std::make_unique<AssembleTransposed>(launcher);
}
