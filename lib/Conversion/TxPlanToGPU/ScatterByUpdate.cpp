//===- Scatter.cpp - The GPU schedules of scatter -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// - By line: a thread owns a line and walks it in order. No atomics, no
// scratch.
// - Last wins: each slot first elects the position of its last update.
// - Atomic: a thread for each update, for reductions in any order.
// - Unique: a thread for each update, and plain stores.

#include "Common/Scatter.h"

#include "TxPlanToGPU/Launcher.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tx;
using LLVM::AtomicBinOp;

/// Walking a line this short costs less than further passes over all updates.
static constexpr int64_t kShortLine = 32;
/// This many lines keep a GPU busy.
static constexpr int64_t kManyLines = 65536;

static constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;
static constexpr StringLiteral kDeviceScope = "device";

static Value emitAtomic(ImplicitLocOpBuilder &b, AtomicBinOp kind,
                        Value pointer, Value operand) {
  return LLVM::AtomicRMWOp::create(b, kind, pointer, operand, kRelaxed,
                                   kDeviceScope);
}

/// Replaces the word at `pointer` by `update` of it, with compare-and-swap.
static void emitAtomicUpdate(ImplicitLocOpBuilder &b, Value pointer,
                             IntegerType type,
                             function_ref<Value(Value)> update) {
  Value first =
      LLVM::LoadOp::create(b, type, pointer, type.getWidth() / 8,
                           /*isVolatile=*/false, /*isNonTemporal=*/false,
                           /*isInvariant=*/false,
                           /*isInvariantGroup=*/false, kRelaxed, kDeviceScope);
  auto differ = [&](Value lhs, Value rhs) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, lhs, rhs);
  };
  auto emitAttempt = [&](OpBuilder &nested, Location, ValueRange carried) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(nested.getInsertionBlock());
    Value expected = carried[0], next = update(expected);
    // An update that changes nothing needs no write.
    auto branch = scf::IfOp::create(b, type, differ(next, expected),
                                    /*withElseRegion=*/true);
    Value seen = branch.getResult(0);
    scf::ConditionOp::create(b, differ(seen, expected), seen);
    b.setInsertionPointToEnd(branch.thenBlock());
    Value swap = LLVM::AtomicCmpXchgOp::create(
        b, pointer, expected, next, kRelaxed, kRelaxed, kDeviceScope);
    scf::YieldOp::create(b,
                         LLVM::ExtractValueOp::create(b, swap, 0).getResult());
    b.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(b, expected);
  };
  scf::WhileOp::create(b, type, first, emitAttempt,
                       [](OpBuilder &nested, Location loc, ValueRange carried) {
                         scf::YieldOp::create(nested, loc, carried);
                       });
}

/// The atomic instruction that does what the combiner does, if there is one.
static std::optional<AtomicBinOp> matchAtomic(txplan::ScatterOp op,
                                              const Chip &chip) {
  std::optional<txplan::Combiner> kind = op.getKind();
  if (!kind)
    return std::nullopt;
  Type type = getElementTypeOrSelf(op.getDest());
  bool isUnsigned = type.isUnsignedInteger();
  if (*kind == txplan::Combiner::Add && isa<FloatType>(type) &&
      (!type.isBF16() || chip.capability >= 90))
    return AtomicBinOp::fadd;
  if (isa<FloatType>(type))
    return std::nullopt;
  if (*kind == txplan::Combiner::Add)
    return AtomicBinOp::add;
  if (*kind == txplan::Combiner::Min)
    return isUnsigned ? AtomicBinOp::umin : AtomicBinOp::min;
  return isUnsigned ? AtomicBinOp::umax : AtomicBinOp::max;
}

namespace {
class ScatterSchedule {
public:
  ScatterSchedule(Launcher &launcher, const Scatter &original)
      : launcher(launcher), b(launcher.b), scatter(original), op(original.op),
        sizes(scatter.getSizes()), native(matchAtomic(op, launcher.chip)) {}

  /// Each branch works on its own copy, since it adds its own tables.
  void emit() {
    bool assigns = op.getCombiner().empty();
    if (op.getOrder() == txplan::Order::Unique && op.getFinish().empty())
      return emitUnique();
    if (!assigns && op.getOrder() == txplan::Order::RowMajor)
      return emitByLine();
    Index length = sizes[op.getAxis()];
    Condition byLine =
        (assigns || needsWidening()) ? length <= kShortLine : false;
    if (assigns)
      byLine = byLine | hasManyCoalescedLines();
    emitIf(
        b, byLine, [&] { ScatterSchedule(*this).emitByLine(); },
        [&] { assigns ? emitLastWins() : emitAtomics(); });
  }

private:
  Condition hasManyCoalescedLines() const {
    LoopNest lines = scatter.nest;
    lines.takeLoop(op.getAxis());
    if (op.getAxis() == lines.loops.size())
      return false;
    return (lines.loops.back().size >= kShortLine) &
           (lines.countPoints() >= kManyLines);
  }

  /// Compare-and-swap on a byte or a half touches its whole word, which may lie
  /// past the end of the buffer. Such slots accumulate in a table of words.
  bool needsWidening() const {
    return scatter.getBits().getWidth() < 32 && native != AtomicBinOp::fadd;
  }

  std::optional<unsigned> addCounts() {
    if (op.getFinish().empty())
      return std::nullopt;
    return scatter.addSlotTable(sizeof(int64_t), sizes);
  }

  void forEachPoint(const Job &job, const Share &share,
                    function_ref<void(const Cursor &)> emitPoint) {
    Cursor origin(b, job.nest.bases, txplan::Memory::Device);
    emitFor(b, share.thread, job.nest.countPoints(), share.numThreads,
            [&](const Index &point) {
              emitPoint(origin.seek(job.nest.loops, point));
            });
  }

  void launchByUpdate(StringRef name, const Shape &trips,
                      function_ref<void(const Cursor &)> step) {
    launcher.launch(name, scatter.getJobByUpdate(trips), /*pointsPerThread=*/2,
                    [&](Job &job, const Share &share) {
                      scatter.enterByUpdate(job);
                      forEachPoint(job, share, [&](const Cursor &at) {
                        scatter.atSlot(at, step);
                      });
                    });
  }

  void emitByLine() {
    std::optional<unsigned> counts = addCounts();
    auto emitKernel = [&](Job &job, const Share &share) {
      Loop along = scatter.enterByLine(job);
      forEachPoint(job, share, [&](const Cursor &line) {
        for (const Scatter::Step &step : scatter.getOwnerSteps(counts))
          emitFor(b, 0, along.size, 1, [&](const Index &position) {
            scatter.atSlot(line.advance(along, position), step);
          });
      });
    };
    launcher.launch("scatter_by_line", scatter.getJobByLine(),
                    /*pointsPerThread=*/1, emitKernel);
    scatter.releaseTables();
  }

  void emitUnique() {
    launchByUpdate("scatter_unique", sizes, [&](const Cursor &slot) {
      Value bits = slot.load(Scatter::Values, scatter.getBits());
      if (!op.getCombiner().empty())
        bits = scatter.emitCombine(loadStart(slot), bits);
      slot.store(Scatter::Dest, bits);
    });
  }

  void emitLastWins() {
    // Lines that share their indices also share their winners.
    Shape distinct = sizes;
    for (auto [dim, loop] : llvm::enumerate(scatter.nest.loops))
      if (dim != op.getAxis())
        distinct[dim] =
            select(loop.strides[Scatter::Indices] == 0, 1, loop.size);
    bool isShort =
        sizes[op.getAxis()].getConstant().value_or(INT64_MAX) <= UINT32_MAX;
    IntegerType type = b.getIntegerType(isShort ? 32 : 64);
    unsigned winners = scatter.addSlotTable(type.getWidth() / 8, distinct);
    unsigned position = scatter.addPosition();
    auto getOwn = [&](const Cursor &slot) {
      return resize(b, slot.getNumber(position).materialize(b), type);
    };
    auto compare = [&](arith::CmpIPredicate predicate, const Cursor &slot) {
      Value own = getOwn(slot);
      return Condition(b, arith::CmpIOp::create(b, predicate, own,
                                                slot.load(winners, type)));
    };

    // After this, only true duplicates need an atomic.
    launchByUpdate("scatter_nominate", distinct, [&](const Cursor &slot) {
      slot.store(winners, getOwn(slot));
    });
    launchByUpdate("scatter_elect", distinct, [&](const Cursor &slot) {
      emitIf(b, compare(arith::CmpIPredicate::ugt, slot), [&] {
        Value own = getOwn(slot);
        emitAtomic(b, AtomicBinOp::umax, slot.getPointer(winners), own);
      });
    });
    launchByUpdate("scatter_assign", sizes, [&](const Cursor &slot) {
      emitIf(b, compare(arith::CmpIPredicate::eq, slot), [&] {
        slot.store(Scatter::Dest,
                   slot.load(Scatter::Values, scatter.getBits()));
      });
    });
    scatter.releaseTables();
  }

  void emitAtomics() {
    bool widens = needsWidening();
    unsigned sums =
        widens ? scatter.addSlotTable(sizeof(int32_t), sizes) : Scatter::Dest;
    IntegerType word = widens ? b.getI32Type() : scatter.getBits();
    std::optional<unsigned> counts = addCounts();

    if (widens || counts || op.getInitial())
      launchByUpdate("scatter_prepare", sizes, [&](const Cursor &slot) {
        if (widens || op.getInitial())
          slot.store(sums, widen(loadStart(slot), word));
        if (counts)
          slot.store(*counts, toWord(b, 0));
      });
    launchByUpdate("scatter_combine", sizes, [&](const Cursor &slot) {
      Value update = slot.load(Scatter::Values, scatter.getBits());
      combineAtomically(slot.getPointer(sums), word, update);
      if (counts)
        emitAtomic(b, AtomicBinOp::add, slot.getPointer(*counts), toWord(b, 1));
    });
    if (widens || counts)
      launchByUpdate("scatter_finish", sizes, [&](const Cursor &slot) {
        auto loadSum = [&] {
          return resize(b, slot.load(sums, word), scatter.getBits());
        };
        if (!counts)
          return slot.store(Scatter::Dest, loadSum());
        // Only one of a slot's updates receives its count.
        Index count =
            toIndex(b, emitAtomic(b, AtomicBinOp::xchg,
                                  slot.getPointer(*counts), toWord(b, 0)));
        emitIf(b, count != 0, [&] {
          slot.store(Scatter::Dest, scatter.emitFinish(loadSum(), count));
        });
      });
    scatter.releaseTables();
  }

  Value loadStart(const Cursor &slot) {
    return op.getInitial() ? scatter.emitInitial()
                           : slot.load(Scatter::Dest, scatter.getBits());
  }

  Value widen(Value bits, IntegerType word) {
    if (bits.getType() != word &&
        (native == AtomicBinOp::min || native == AtomicBinOp::max))
      return arith::ExtSIOp::create(b, word, bits);
    return resize(b, bits, word);
  }

  void combineAtomically(Value pointer, IntegerType word, Value update) {
    auto emitLoop = [&] {
      emitAtomicUpdate(b, pointer, word, [&](Value old) {
        return widen(
            scatter.emitCombine(resize(b, old, scatter.getBits()), update),
            word);
      });
    };
    if (!native)
      return emitLoop();
    if (native != AtomicBinOp::fadd)
      return (void)emitAtomic(b, *native, pointer, widen(update, word));

    Type type = getElementTypeOrSelf(op.getDest());
    auto emitAdd = [&] {
      emitAtomic(b, AtomicBinOp::fadd, pointer,
                 LLVM::BitcastOp::create(b, type, update));
    };
    if (!type.isF32())
      return emitAdd();
    // The f32 atomic flushes subnormals. From 2^-100 up, an update swamps a
    // subnormal sum, and cancels to nothing less than a normal number.
    constexpr int64_t kSafeMagnitude = (127 - 100) << 23, kSignBit = int64_t(1)
                                                                     << 31;
    Index magnitude = Index(b, resize(b, update, b.getIndexType())) % kSignBit;
    emitIf(b, magnitude >= kSafeMagnitude, emitAdd, emitLoop);
  }

  Launcher &launcher;
  ImplicitLocOpBuilder &b;
  Scatter scatter;
  mutable txplan::ScatterOp op;
  Shape sizes;
  std::optional<AtomicBinOp> native;
};
} // namespace

void tx::lowerOnDevice(Launcher &launcher, txplan::ScatterOp op) {
  Scatter::lower(launcher.b, launcher.host, op, [&](Scatter &scatter) {
    ScatterSchedule(launcher, scatter).emit();
  });
}
