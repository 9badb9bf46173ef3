//===- Assemble.cpp - The GPU schedule of assemble ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Neighboring threads take neighboring runs of a row, so accesses coalesce. A
// run is as wide as the addresses allow, up to 16 bytes. Each block decides
// that for its own piece, so one launch serves pieces of any alignment.

#include "TxPlanToGPU/Launcher.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tx;

static constexpr int64_t kMaxAccessBytes = 16;
/// Enough to spread a block's start-up over several accesses.
static constexpr int64_t kRunsPerThread = 4;

static int64_t getMaxLanes(const PieceGroup &group) {
  int64_t widest = 1;
  for (unsigned access = 0; access < group.getNumAccesses(); ++access)
    if (!group.isCounter(access))
      widest = std::max(widest, group.getBytes(access));
  return kMaxAccessBytes / widest;
}

namespace {
class AssembleKernel {
public:
  AssembleKernel(ImplicitLocOpBuilder &b, const PieceGroup &group,
                 const LoopNest &nest, const Share &share)
      : b(b), group(group), nest(nest), row(nest.loops.back()), share(share) {}

  void emit(int64_t lanes) {
    if (lanes == 1)
      return emitRuns(1);
    // Each width repeats the body, so a computation gets only the widest.
    emitIf(
        b, canAccess(lanes), [&] { emitRuns(lanes); },
        [&] { emit(group.isMove() ? lanes / 2 : 1); });
  }

private:
  Condition isBroadcast(unsigned access) const {
    return access == 0 ? Condition(false) : row.strides[access] == 0;
  }

  /// Whether every run of `lanes` elements is contiguous and aligned.
  Condition canAccess(int64_t lanes) const {
    Condition possible = row.size >= lanes;
    for (unsigned access = 0; access < group.getNumAccesses(); ++access) {
      if (group.isCounter(access))
        continue;
      int64_t bytes = group.getBytes(access), alignment = lanes * bytes;
      Condition fits = row.strides[access] == bytes;
      for (const Loop &loop : ArrayRef(nest.loops).drop_back())
        fits = fits & (loop.strides[access] % alignment == 0);
      fits = fits & (nest.bases[access] % alignment == 0);
      possible = possible & (fits | isBroadcast(access));
    }
    return possible;
  }

  void emitRuns(int64_t lanes) {
    LoopNest runs = nest;
    Loop &inner = runs.loops.back();
    inner.size = ceilDiv(row.size, lanes);
    for (Index &stride : inner.strides)
      stride = stride * lanes;
    Cursor origin(b, nest.bases, txplan::Memory::Device);
    Index tail = row.size % lanes;
    emitFor(b, share.thread, runs.countPoints(), share.numThreads,
            [&](const Index &run) {
              Cursor cursor = origin.seek(runs.loops, run);
              if (lanes == 1)
                return group.emitPoint(b, cursor);
              Condition isWhole = tail == 0;
              if (!isWhole.isTrue())
                isWhole = isWhole | (run % inner.size != inner.size - 1);
              emitIf(
                  b, isWhole, [&] { emitVector(cursor, lanes); },
                  [&] {
                    emitFor(b, 0, tail, 1, [&](const Index &lane) {
                      group.emitPoint(b, cursor.advance(row, lane));
                    });
                  });
            });
  }

  Value loadVector(const Cursor &cursor, unsigned access, int64_t lanes) {
    auto type = VectorType::get(lanes, group.getBits(access));
    auto splat = [&]() -> Value {
      return vector::BroadcastOp::create(b, type,
                                         group.loadSource(b, cursor, access));
    };
    Condition broadcasts = isBroadcast(access);
    if (broadcasts.isConstant())
      return broadcasts.isTrue() ? splat() : cursor.load(access, type);
    auto branch = scf::IfOp::create(b, type, broadcasts.materialize(b),
                                    /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(branch.thenBlock());
    scf::YieldOp::create(b, splat());
    b.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(b, cursor.load(access, type));
    return branch.getResult(0);
  }

  void emitVector(const Cursor &cursor, int64_t lanes) {
    SmallVector<Value> vectors(group.getNumAccesses());
    for (unsigned access = 1; access < vectors.size(); ++access)
      if (!group.isCounter(access))
        vectors[access] = loadVector(cursor, access, lanes);
    if (group.isMove())
      return cursor.store(0, vectors[1]);

    SmallVector<Value> results;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      SmallVector<Value> bits;
      for (unsigned access = 1; access < vectors.size(); ++access)
        bits.push_back(
            vectors[access]
                ? vector::ExtractOp::create(b, vectors[access], lane)
                : group.loadSource(b, cursor.advance(row, lane), access));
      results.push_back(group.emitBody(b, bits));
    }
    cursor.store(0, vector::FromElementsOp::create(
                        b, VectorType::get(lanes, group.getBits(0)), results));
  }

  ImplicitLocOpBuilder &b;
  const PieceGroup &group;
  const LoopNest &nest;
  const Loop &row;
  const Share &share;
};
} // namespace

void tx::lowerOnDevice(Launcher &launcher, txplan::AssembleOp op) {
  ImplicitLocOpBuilder &b = launcher.b;
  for (PieceGroup &group : PieceGroup::collect(b, op)) {
    int64_t lanes = getMaxLanes(group);
    launcher.launch(group.getName(), group.getJobs(), lanes * kRunsPerThread,
                    [&](Job &job, const Share &share) {
                      group.enter(b, job);
                      AssembleKernel(b, group, job.nest, share).emit(lanes);
                    });
  }
  op.erase();
}
