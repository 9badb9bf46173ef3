//===- GatherRows.cpp - Gather rows in runs of 16 bytes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/GPU/Gathers.h"
#include "Codegen/GPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

namespace {
struct GatherRows : JobSchedule {
  explicit GatherRows(Launcher &launcher) : launcher(launcher) {}

  Condition isLegal(const PieceGroup &group, const Job &job) override {
    const Formula &formula = group.formula;
    int64_t lanes = formula.countLanes(kRunBytes);
    if (!formula.hasLookups() || lanes == 1)
      return false;
    const Loop &row = job.nest.loops.back();
    auto hasRuns = [&](unsigned access) {
      int64_t bytes = formula.getBytes(access);
      Index skew = job.nest.getMisalignment(access) |
                   formula.getLookupSkew(job.getAll("captures"), access);
      return (row.strides[access] == bytes) & (skew % (lanes * bytes) == 0);
    };
    Condition holds = formula.keepsIndices(row) & (row.size % lanes == 0);
    if (holds.isFalse())
      return false;
    for (unsigned access : formula.getSources())
      if (!formula.isCounter(access))
        holds = holds & ((row.strides[access] == 0) | hasRuns(access));
    return holds & hasRuns(0);
  }

  void emit(MutableArrayRef<PieceGroup> groups) override {
    SmallVector<Work, 0> works;
    for (PieceGroup &group : groups)
      works.push_back(
          planGather(launcher, group, group.formula.countLanes(kRunBytes)));
    launcher.launch({}, works);
  }

  Launcher &launcher;
};
} // namespace

std::unique_ptr<JobSchedule> onGPU::createGatherRows(Launcher &launcher) {
  return std::make_unique<GatherRows>(launcher);
}
