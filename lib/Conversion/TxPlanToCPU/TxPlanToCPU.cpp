//===- TxPlanToCPU.cpp - The CPU schedules --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/PieceGroup.h"
#include "Common/Scatter.h"
#include "Common/Steps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tensorx/Conversion/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CONVERTTXPLANTOCPUPASS
#include "tensorx/Conversion/Passes.h.inc"

static constexpr int64_t kVectorBytes = 32;
/// From this length, the C library's copy beats a plain vector loop.
static constexpr int64_t kLongRowBytes = 2048;
/// Bounds the stack that a table takes.
static constexpr size_t kMaxJobsPerCall = 1024;

namespace {
/// Whole rows of the two innermost loops of a nest, or a part of one row.
struct Tile {
  Cursor origin;
  Loop rows, columns;
};

class CpuScheduler {
public:
  explicit CpuScheduler(ModuleOp module)
      : host(module), b(module.getLoc(), module.getContext()) {}

  void lower(const Step &step) {
    moveTo(step.getLast());
    lower(step.assembles);
    if (step.scatter)
      lower(step.scatter);
  }

  void lower(ArrayRef<txplan::AssembleOp> ops) {
    for (PieceGroup &group : PieceGroup::collect(b, ops)) {
      auto emit = [&](Job &job, const Index &begin, const Index &end) {
        group.enter(b, job);
        forEachTile(job.nest, begin, end,
                    [&](const Tile &tile) { emitTile(group.formula, tile); });
      };
      for (ArrayRef<Job> jobs = group.jobs; !jobs.empty();) {
        ArrayRef<Job> some = jobs.take_front(kMaxJobsPerCall);
        run(group.getName(), some, group.formula.getBytes(0), emit);
        jobs = jobs.drop_front(some.size());
      }
    }
  }

  /// Threads own lines, so updates combine in order and need no atomics.
  void lower(txplan::ScatterOp op) {
    Scatter::lower(b, host, op, [&](Scatter &scatter) {
      std::optional<unsigned> counts;
      if (!op.getFinish().empty())
        counts = scatter.addSlotTable(sizeof(int64_t), scatter.getSizes());
      Index bytesPerLine =
          scatter.getSizes()[op.getAxis()] * (scatter.getBits().getWidth() / 8);
      run("scatter", scatter.getJobByLine(), bytesPerLine,
          [&](Job &job, const Index &begin, const Index &end) {
            Loop along = scatter.enter(job, 1).front();
            forEachTile(job.nest, begin, end, [&](const Tile &tile) {
              for (const Scatter::Step &step : scatter.getOwnerSteps(counts))
                forEachRow(tile, [&](const Cursor &row) {
                  emitLines(scatter, row, tile.columns, along, step);
                });
            });
          });
      scatter.releaseTables();
    });
  }

private:
  using KernelBody = function_ref<void(Job &, const Index &, const Index &)>;

  void moveTo(Operation *op) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
  }

  /// Numbers the points of all jobs in a row, and has the runtime split them.
  void run(StringRef name, ArrayRef<Job> given, const Index &bytesPerPoint,
           KernelBody emitBody) {
    SmallVector<Job, 0> jobs(given);
    Index total = 0;
    for (Job &job : jobs) {
      job.extras.push_back(total);
      total = total + job.nest.countPoints();
    }
    ArgumentTable table(jobs);
    func::FuncOp kernel = createKernel(name, table, emitBody);
    Value frame = host.getFrame(b, table.getNumWords());
    table.store(b, frame);
    Value function =
        func::ConstantOp::create(b, kernel.getFunctionType(), kernel.getName());
    Value pointer =
        UnrealizedConversionCastOp::create(b, frame.getType(), function)
            .getResult(0);
    host.call(
        b, "txParallelFor",
        {pointer, frame, toWord(b, total), toWord(b, total * bytesPerPoint)});
  }

  func::FuncOp createKernel(StringRef name, const ArgumentTable &table,
                            KernelBody emitBody) {
    OpBuilder::InsertionGuard guard(b);
    b.clearInsertionPoint();
    Type index = b.getIndexType();
    auto kernel = func::FuncOp::create(
        b, ("txKernel_" + name).str(),
        b.getFunctionType({b.getType<LLVM::LLVMPointerType>(), index, index},
                          {}));
    kernel.setPrivate();
    b.setInsertionPointToEnd(kernel.addEntryBlock());
    emitFor(b, 0, table.getNumJobs(), 1, [&](const Index &number) {
      Job job = table.load(b, kernel.getArgument(0), number);
      Index first = job.extras.pop_back_val();
      Index begin = max(Index(b, kernel.getArgument(1)) - first, 0);
      Index end =
          min(Index(b, kernel.getArgument(2)) - first, job.nest.countPoints());
      emitBody(job, begin, end);
    });
    func::ReturnOp::create(b);
    size_t numKnown = kernels.size();
    Operation *shared = shareKernel(kernel, kernels);
    if (kernels.size() > numKnown)
      host.insert(shared);
    return cast<func::FuncOp>(shared);
  }

  /// Covers the points `[begin, end)`, dividing only once for each tile.
  void forEachTile(const LoopNest &nest, const Index &begin, const Index &end,
                   function_ref<void(const Tile &)> emitTile) {
    auto emitBefore = [&](OpBuilder &nested, Location, ValueRange carried) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(nested.getInsertionBlock());
      scf::ConditionOp::create(b, (Index(b, carried[0]) < end).materialize(b),
                               carried);
    };
    auto emitAfter = [&](OpBuilder &nested, Location, ValueRange carried) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(nested.getInsertionBlock());
      Index position(b, carried[0]), left = end - position;
      Loop rows = nest.loops.end()[-2], columns = nest.loops.back();
      Index width = columns.size;
      columns.size = min(width - position % width, left);
      if (!rows.size.is(1))
        rows.size = select(
            columns.size == width,
            min(rows.size - position / width % rows.size, left / width), 1);
      Cursor origin(b, nest.bases, txplan::Memory::Host);
      emitTile({origin.seek(nest.loops, position), rows, columns});
      scf::YieldOp::create(
          b, (position + rows.size * columns.size).materialize(b));
    };
    scf::WhileOp::create(b, b.getIndexType(), begin.materialize(b), emitBefore,
                         emitAfter);
  }

  void forEachRow(const Tile &tile,
                  function_ref<void(const Cursor &)> emitRow) {
    forEachPoint(tile.origin, tile.rows, emitRow);
  }

  void forEachPoint(const Cursor &start, const Loop &loop,
                    function_ref<void(const Cursor &)> emitPoint) {
    emitFor(b, 0, loop.size, 1,
            [&](const Index &trip) { emitPoint(start.advance(loop, trip)); });
  }

  /// Emits `emit` once for each guess at the dynamic strides of `loop`, and
  /// once for the rest. LLVM vectorizes a loop whose strides are constants.
  void specialize(const Loop &loop, ArrayRef<Shape> guesses,
                  function_ref<void(const Loop &)> emit) {
    if (guesses.empty())
      return emit(loop);
    Loop guessed = loop;
    Condition holds = true;
    for (auto [stride, guess] : llvm::zip(guessed.strides, guesses.front())) {
      if (stride.isConstant())
        continue;
      holds = holds & (stride == guess);
      stride = guess;
    }
    emitIf(
        b, holds, [&] { emit(guessed); },
        [&] { specialize(loop, guesses.drop_front(), emit); });
  }

  void emitTile(const Formula &group, const Tile &tile) {
    SmallVector<Shape, 2> guesses(1);
    for (unsigned access = 0; access < group.getNumAccesses(); ++access)
      guesses[0].emplace_back(group.isCounter(access) ? 1
                                                      : group.getBytes(access));
    int64_t bytes = group.getBytes(0);
    if (group.isMove())
      guesses.push_back({bytes, 0});
    specialize(tile.columns, guesses, [&](const Loop &columns) {
      forEachRow(tile, [&](const Cursor &row) {
        if (group.isMove() && columns.strides[0].is(bytes) &&
            columns.strides[1].is(bytes))
          return emitRowCopy(group, row, columns);
        forEachPoint(row, columns,
                     [&](const Cursor &at) { group.emitPoint(b, at); });
      });
    });
  }

  void emitRowCopy(const Formula &group, const Cursor &row,
                   const Loop &columns) {
    Index bytes = columns.size * group.getBytes(0);
    auto emitLong = [&] {
      LLVM::MemmoveOp::create(b, row.getPointer(0), row.getPointer(1),
                              toWord(b, bytes), /*isVolatile=*/false);
    };
    auto emitVectors = [&] {
      // The last vector overlaps the one before, in place of a scalar tail.
      emitFor(b, 0, bytes, kVectorBytes, [&](const Index &offset) {
        Cursor at = row.advance({0, {1, 1}}, min(offset, bytes - kVectorBytes));
        at.store(0, at.load(1, VectorType::get(kVectorBytes, b.getI8Type())));
      });
    };
    auto emitElements = [&] {
      forEachPoint(row, columns,
                   [&](const Cursor &at) { group.emitPoint(b, at); });
    };
    emitIf(b, bytes < kVectorBytes, emitElements,
           [&] { emitIf(b, bytes < kLongRowBytes, emitVectors, emitLong); });
  }

  /// Runs `step` on neighboring lines, in the order that memory prefers.
  void emitLines(const Scatter &scatter, const Cursor &first, const Loop &lines,
                 const Loop &along, const Scatter::Step &step) {
    auto emitUpdate = [&](const Cursor &at) { scatter.atSlot(at, step); };
    auto emitLineByLine = [&] {
      forEachPoint(first, lines, [&](const Cursor &line) {
        forEachPoint(line, along, emitUpdate);
      });
    };
    auto emitSharedIndex = [&](const Loop &known) {
      forEachPoint(first, along, [&](const Cursor &at) {
        scatter.atSlot(
            at, [&](const Cursor &slot) { forEachPoint(slot, known, step); });
      });
    };
    auto emitSideBySide = [&] {
      forEachPoint(first, along, [&](const Cursor &at) {
        forEachPoint(at, lines, emitUpdate);
      });
    };
    int64_t bytes = scatter.getBits().getWidth() / 8;
    Shape dense = {bytes, 0, bytes, static_cast<int64_t>(sizeof(int64_t))};
    emitIf(
        b, lines.strides[Scatter::Dest] == bytes,
        [&] {
          emitIf(
              b, lines.strides[Scatter::Indices] == 0,
              [&] { specialize(lines, dense, emitSharedIndex); },
              emitSideBySide);
        },
        emitLineByLine);
  }

  HostModule host;
  ImplicitLocOpBuilder b;
  SmallVector<Operation *> kernels;
};

struct ConvertTxPlanToCPU
    : impl::ConvertTxPlanToCPUPassBase<ConvertTxPlanToCPU> {
  void runOnOperation() override {
    CpuScheduler scheduler(getOperation());
    if (failed(forEachStep(getOperation(), txplan::Memory::Host,
                           [&](const Step &step) { scheduler.lower(step); })))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tx
