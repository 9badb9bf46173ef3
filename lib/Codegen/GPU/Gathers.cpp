//===- Gathers.cpp - What the gather schedules share ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/GPU/Gathers.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tx;

int64_t GatherBatch::getSize(const Formula &formula, int64_t lanes) {
  constexpr int64_t kMaxLoads = 8, kMaxOps = 512, kMaxPoints = 4;
  int64_t loads =
      formula.getSources().size() + formula.getIndexSources().size();
  return std::clamp<int64_t>(std::min(kMaxLoads / std::max<int64_t>(loads, 1),
                                      kMaxOps / (formula.countOps() * lanes)),
                             1, kMaxPoints);
}

GatherBatch::GatherBatch(Launcher &launcher, const Formula &formula,
                         const LoopNest &nest, const Index &first,
                         const Index &end, int64_t lanes)
    : b(launcher.b), formula(formula), lanes(lanes) {
  for (int64_t item = 0; item < getSize(formula, lanes); ++item) {
    Index position = first + item * kThreadsPerBlock;
    exists.push_back(position < end);
    positions.push_back(min(position, end - 1));
    points.push_back(formula.locate(b, launcher.seek(nest, positions.back())));
  }
}

void GatherBatch::emit(
    const Loop &row,
    function_ref<Value(const Index &, const Located &, unsigned)> load) const {
  SmallVector<Values, 0> sources(points.size(),
                                 Values(formula.getNumAccesses()));
  for (size_t item = 0; item < points.size(); ++item)
    for (unsigned access : formula.getSources())
      sources[item][access] = load(positions[item], points[item], access);
  for (size_t item = 0; item < points.size(); ++item) {
    Values bits = lanes == 1
                      ? formula.apply(b, sources[item])
                      : formula.applyToLanes(b, sources[item], row, lanes);
    emitIf(b, exists[item] & formula.isStored(points[item]),
           [&] { formula.storeOutputs(points[item].cursor, bits); });
  }
  for (const Located &point : points)
    formula.report(b, point);
}

int32_t tx::countRegisters(const PieceGroup &group) {
  bool isStatic = llvm::all_of(
      group.jobs, [](const Job &job) { return job.nest.isStatic(); });
  return kUsualRegisters * (isStatic && group.jobs.size() == 1 ? 1 : 2);
}

Work tx::planGather(Launcher &launcher, PieceGroup &group, int64_t lanes) {
  int64_t pointsPerBlock =
      kThreadsPerBlock * GatherBatch::getSize(group.formula, lanes);
  Work work = {
      [&launcher, &group, lanes, pointsPerBlock](Job &job, const Share &share) {
        ImplicitLocOpBuilder &b = launcher.b;
        const Formula &formula = group.formula;
        group.enter(b, job);
        Loop row = job.getLoop("row");
        auto load = [&](const Index &, const Located &point, unsigned access) {
          Condition isFixed = lanes == 1 || formula.isCounter(access)
                                  ? true
                                  : row.strides[access] == 0;
          if (isFixed.isTrue())
            return formula.loadSource(b, point, access);
          auto splat = [&]() -> Values {
            return {vector::BroadcastOp::create(
                b, VectorType::get(lanes, formula.getBits(access)),
                formula.loadSource(b, point, access))};
          };
          return emitChoice(b, isFixed, splat, [&] {
            return Values{formula.loadSource(b, point, access, lanes)};
          })[0];
        };
        GatherBatch(launcher, formula, job.nest,
                    share.block * pointsPerBlock + share.thread,
                    job.nest.countPoints(), lanes)
            .emit(row, load);
      }};
  work.maxRegisters = countRegisters(group);
  for (auto [given, runs] : llvm::zip_equal(group.jobs, group.conditions)) {
    Job job = given;
    Loop &row = job.nest.loops.back();
    job.setLoops("row", row);
    row = row.coarsen(lanes);
    Index numBlocks = ceilDiv(job.nest.countPoints(), pointsPerBlock);
    work.add(std::move(job), select(runs, numBlocks, 0));
  }
  return work;
}
