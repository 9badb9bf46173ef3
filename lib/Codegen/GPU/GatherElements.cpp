//===- GatherElements.cpp - Gather element by element ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/GPU/Gathers.h"
#include "Codegen/GPU/Schedules.h"

using namespace mlir;
using namespace mlir::tx;

namespace {
struct GatherElements : JobSchedule {
  explicit GatherElements(Launcher &launcher) : launcher(launcher) {}

  Condition isLegal(const PieceGroup &group, const Job &) override {
    return group.formula.hasLookups();
  }

  void emit(MutableArrayRef<PieceGroup> groups) override {
    SmallVector<Work, 0> works;
    for (PieceGroup &group : groups)
      works.push_back(planGather(launcher, group, /*lanes=*/1));
    launcher.launch({}, works);
  }

  Launcher &launcher;
};
} // namespace

std::unique_ptr<JobSchedule> onGPU::createGatherElements(Launcher &launcher) {
  return std::make_unique<GatherElements>(launcher);
}
