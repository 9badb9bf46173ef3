//===- AssembleInterleaved.cpp - Writes a concat of tiny rows by shuffles -===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A step loads several rows of each part as one vector, and stores as many rows
// of the result. A shuffle is fixed at compile time, so a part of dynamic width
// is expected to have one element.

#include "Codegen/CPU/Schedules.h"
#include "Codegen/Kernel/Weave.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tx;

/// These bound the shuffles of a step.
static constexpr size_t kMaxParts = 8;
static constexpr int64_t kMaxUnitsPerRow = 16;

namespace {
/// Access 0 is the result, and the parts follow.
class Interleaving {
public:
  /// `widths` has the bytes in a row of each access.
  explicit Interleaving(ArrayRef<int64_t> widths) : widths(widths) {
    for (int64_t width : widths)
      unitBytes = std::gcd(unitBytes, width);
  }

  int64_t countUnits(unsigned access) const {
    return widths[access] / unitBytes;
  }
  /// Targets shuffle narrow lanes well only within 16 bytes.
  int64_t getRowsPerStep() const {
    return (unitBytes < 4 ? 16 : 32) / unitBytes;
  }

  void emitStep(ImplicitLocOpBuilder &b, const Cursor &at) const {
    int64_t numLanes = getRowsPerStep() * countUnits(0), start = 0;
    Value result;
    for (unsigned part = 1; part < widths.size(); ++part) {
      int64_t count = countUnits(part);
      if (count == 0)
        continue;
      // Moves the part's lanes to their places, and then takes those places.
      SmallVector<int32_t> spread(numLanes, -1);
      auto blend = llvm::to_vector(llvm::seq(static_cast<int32_t>(numLanes)));
      for (int32_t lane = 0; lane < getRowsPerStep() * count; ++lane) {
        int64_t place = lane / count * countUnits(0) + start + lane % count;
        spread[place] = lane;
        blend[place] += static_cast<int32_t>(numLanes);
      }
      Value rows =
          at.load(part, VectorType::get(getRowsPerStep() * count,
                                        b.getIntegerType(8 * unitBytes)));
      rows = LLVM::ShuffleVectorOp::create(b, rows, rows, spread);
      result =
          result ? LLVM::ShuffleVectorOp::create(b, result, rows, blend) : rows;
      start += count;
    }
    at.store(0, result);
  }

private:
  SmallVector<int64_t> widths;
  int64_t unitBytes = 8;
};
} // namespace

static void runSteps(TaskLauncher &launcher, const Interleaving &interleaving,
                     const LoopNest &nest) {
  ImplicitLocOpBuilder &b = launcher.b;
  int64_t height = interleaving.getRowsPerStep();
  const Loop &given = nest.loops.front();
  launcher.run(
      {nest}, given.size / height, given.size * given.strides[0],
      [&](Job &job, const Index &begin, const Index &end) {
        // The rows that are left over go with the last task, as one more step
        // that overlaps it.
        const Loop &rows = job.nest.loops.front();
        Index stop = select(end == rows.size / height, rows.size, end * height);
        emitFor(b, begin * height, stop, height, [&](const Index &row) {
          interleaving.emitStep(
              b, getOrigin(b, job.nest).advance(rows, min(row, stop - height)));
        });
      });
}

namespace {
class AssembleInterleaved : public Schedule {
public:
  AssembleInterleaved(TaskLauncher &launcher, Weave matched)
      : launcher(launcher), weave(std::move(matched)) {
    for (const Weave::Part &part : weave.parts) {
      widths.push_back(part.width.getConstant().value_or(weave.elementBytes));
      widths.front() += widths.back();
    }
  }

  Condition isLegal() override {
    Interleaving interleaving(widths);
    if (interleaving.countUnits(0) > kMaxUnitsPerRow)
      return false;
    Condition holds = weave.holds & (weave.pitch == widths.front()) &
                      (weave.numRows >= interleaving.getRowsPerStep());
    for (auto [part, width] : llvm::zip(weave.parts, llvm::drop_begin(widths)))
      holds = holds & (part.width == width) &
              (width == 0 ? true : part.pitch == width);
    return holds;
  }

  Condition pays() override {
    auto numParts = static_cast<int64_t>(weave.parts.size());
    if (widths.front() >
        numParts * launcher.tuning[Threshold::InterleavedMaxWidth])
      return false;
    return weave.numRows * widths.front() >=
           launcher.tuning[Threshold::InterleavedMinBytes];
  }

  void emit() override {
    LoopNest nest = {{weave.address},
                     {{weave.numRows, Shape(widths.begin(), widths.end())}}};
    for (const Weave::Part &part : weave.parts)
      nest.bases.push_back(part.address);
    runSteps(launcher, Interleaving(widths), nest);
  }

private:
  TaskLauncher &launcher;
  Weave weave;
  /// Of the result, and then of each part.
  SmallVector<int64_t> widths = {0};
};
} // namespace

std::unique_ptr<Schedule>
onCPU::createAssembleInterleaved(TaskLauncher &launcher,
                                 txplan::AssembleOp op) {
  if (op.getPieces().size() > kMaxParts)
    return nullptr;
  std::optional<Weave> weave = Weave::match(launcher.b, op);
  return weave ? std::make_unique<AssembleInterleaved>(launcher, *weave)
               : nullptr;
}
