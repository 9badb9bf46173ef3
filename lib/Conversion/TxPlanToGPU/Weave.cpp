//===- Weave.cpp - Writes a concat in the order of its result -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Rows are taken in bands whose size is a multiple of 16 bytes. A thread owns
// one run of 16 bytes in each of a few bands in a row, so it looks up only once
// which piece each of its units comes from.

#include "Common/Weave.h"
#include "TxPlanToGPU/Schedules.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tx;

static constexpr int64_t kBandsPerThread = 8;
/// Wider pieces write whole lines of memory by themselves.
static constexpr int64_t kMaxMeanWidth = 1024;
static constexpr int64_t kMinBytes = 64 * 1024;
/// Each part takes up to three words.
static constexpr size_t kMaxParts = (kMaxTableWords - 16) / 3;

namespace {
struct Bands {
  /// A band has at least one run for each thread of a block.
  explicit Bands(const Weave &weave)
      : address(weave.address), pitch(weave.pitch), width(weave.width),
        numRows(weave.numRows),
        height(max(powerOfTwoCeil(
                       ceilDiv(kThreadsPerBlock * kRunBytes, max(width, 1))),
                   select(width % kRunBytes == 0, 1, kRunBytes))),
        numThreads(ceilDiv(numRows, height * kBandsPerThread) * countRuns()) {}
  explicit Bands(const Shape &words)
      : address(words[0]), pitch(words[1]), width(words[2]), numRows(words[3]),
        height(words[4]), numThreads(words[5]) {}

  Shape pack() const {
    return {address, pitch, width, numRows, height, numThreads};
  }
  Index countRuns() const { return height * width / kRunBytes; }

  Index address, pitch, width, numRows, height, numThreads;
};

class WeaveKernel {
public:
  WeaveKernel(ImplicitLocOpBuilder &b, const Bands &bands,
              const ArgumentTable &parts, Value words, int64_t unitBytes)
      : b(b), bands(bands), parts(parts), words(words), unitBytes(unitBytes),
        numUnits(kRunBytes / unitBytes),
        unit(unitBytes == kRunBytes ? Type(VectorType::get(4, b.getI32Type()))
                                    : b.getIntegerType(unitBytes * 8)) {}

  void emit(const Index &thread) {
    Index stack = thread / bands.countRuns();
    Index offset = (thread - stack * bands.countRuns()) * kRunBytes;
    Index row = offset / bands.width, column = offset - row * bands.width;
    row = row + stack * bands.height * kBandsPerThread;

    // Access 0 is the run, and the units follow.
    Shape bases = {bands.address + row * bands.pitch + column}, rows;
    Loop down = {kBandsPerThread, {bands.height * bands.pitch}};
    for (int64_t lane = 0; lane < numUnits; ++lane) {
      Shape part = parts.load(b, words, findPart(column)).extras;
      bases.push_back(part[0] + row * part[1] + column - part[2]);
      down.strides.push_back(bands.height * part[1]);
      rows.push_back(row);
      Condition wraps = column + unitBytes == bands.width;
      row = row + select(wraps, 1, 0);
      column = select(wraps, 0, column + unitBytes);
    }
    Cursor first(b, bases, txplan::Memory::Device);
    emitIf(
        b, rows.back() + (kBandsPerThread - 1) * bands.height < bands.numRows,
        [&] { emitRuns(first, down); }, [&] { emitUnits(first, down, rows); });
  }

private:
  Index findPart(const Index &column) {
    constexpr int64_t kFewParts = 16;
    int64_t count = parts.getNumJobs();
    auto search = [&] { return findJob(b, parts, words, column); };
    if (count <= kFewParts)
      return search();
    // Among parts of one width, the guess is right.
    Index guess = column * count / bands.width,
          next = min(guess + 1, count - 1);
    Condition isRight =
        (parts.loadLast(b, words, guess) <= column) &
        ((next == guess) | (column < parts.loadLast(b, words, next)));
    return {b, emitChoice(
                   b, isRight, [&] { return Values{guess.materialize(b)}; },
                   [&] { return Values{search().materialize(b)}; })[0]};
  }

  Value loadRun(const Cursor &at) {
    Values units;
    for (int64_t lane = 0; lane < numUnits; ++lane)
      units.push_back(at.load(lane + 1, unit));
    if (numUnits == 1)
      return units.front();
    return vector::FromElementsOp::create(b, VectorType::get(numUnits, unit),
                                          units);
  }

  void emitRuns(const Cursor &first, const Loop &down) {
    constexpr int64_t kMaxLoads = 16, kMaxRuns = 4;
    int64_t batch = std::min(kMaxLoads / numUnits, kMaxRuns);
    emitFor(b, 0, down.size, batch, [&](const Index &band) {
      Values runs;
      for (int64_t item = 0; item < batch; ++item)
        runs.push_back(loadRun(first.advance(down, band + item)));
      for (int64_t item = 0; item < batch; ++item)
        first.advance(down, band + item).store(0, runs[item]);
    });
  }

  /// The last rows may end in the middle of a run.
  void emitUnits(const Cursor &first, const Loop &down, const Shape &rows) {
    Index numBands = min(
        ceilDiv(max(bands.numRows - rows.front(), 0), bands.height), down.size);
    emitFor(b, 0, numBands, 1, [&](const Index &band) {
      Cursor at = first.advance(down, band);
      for (int64_t lane = 0; lane < numUnits; ++lane)
        emitIf(b, rows[lane] + band * bands.height < bands.numRows, [&] {
          at.shift(0, lane * unitBytes).store(0, at.load(lane + 1, unit));
        });
    });
  }

  ImplicitLocOpBuilder &b;
  const Bands &bands;
  const ArgumentTable &parts;
  Value words;
  int64_t unitBytes, numUnits;
  Type unit;
};
} // namespace

static void launchWeave(Launcher &launcher, const Weave &weave) {
  ImplicitLocOpBuilder &b = launcher.b;
  SmallVector<Job, 0> parts;
  Index addresses = 0, lengths = 0;
  for (const Weave::Part &part : weave.parts) {
    parts.push_back({{}, {part.address, part.pitch, part.start}});
    addresses = addresses | part.address;
    lengths = lengths | part.pitch | part.width;
  }
  Bands bands(weave);
  Index numBlocks = countBlocks(bands.numThreads);
  ArgumentTable tables[] = {ArgumentTable(Job{{}, bands.pack()}),
                            ArgumentTable(parts)};

  std::function<void(int64_t)> launchWith = [&](int64_t unitBytes) {
    auto emitKernel = [&](ArrayRef<Value> words, const Share &share) {
      Bands loaded(tables[0].load(b, words[0], 0).extras);
      Index thread = share.block * kThreadsPerBlock + share.thread;
      emitIf(b, thread < loaded.numThreads, [&] {
        WeaveKernel(b, loaded, tables[1], words[1], unitBytes).emit(thread);
      });
    };
    Condition fits = unitBytes == weave.elementBytes;
    if (fits.isFalse())
      fits = (lengths % unitBytes == 0) & (addresses % unitBytes == 0);
    emitIf(
        b, fits,
        [&] {
          launcher.launchOnTables("weave", tables, numBlocks, 0, emitKernel);
        },
        [&] { launchWith(std::max(unitBytes / 4, weave.elementBytes)); });
  };
  launchWith(kRunBytes);
}

/// Cuts a weave into those whose parts fit in one launch.
static SmallVector<Weave, 0> cut(const Weave &weave) {
  SmallVector<Weave, 0> slices;
  for (ArrayRef<Weave::Part> left = weave.parts; !left.empty();) {
    ArrayRef<Weave::Part> some = left.take_front(kMaxParts);
    left = left.drop_front(some.size());
    Index start = some.front().start;
    Index end = left.empty() ? weave.width : left.front().start;
    slices.push_back({true, weave.elementBytes, weave.address + start,
                      weave.pitch, end - start, weave.numRows,
                      SmallVector<Weave::Part, 0>(some)});
    for (Weave::Part &part : slices.back().parts)
      part.start = part.start - start;
  }
  return slices;
}

Condition tx::tryWeave(Launcher &launcher, txplan::AssembleOp op) {

  std::optional<Weave> weave = Weave::match(launcher.b, op);
  if (!weave)
    return false;
  Index bytes = weave->width * weave->numRows;
  Condition suits = weave->holds & (bytes >= kMinBytes) &
                    (weave->numRows >= kBandsPerThread) &
                    (weave->width <
                     kMaxMeanWidth * static_cast<int64_t>(weave->parts.size()));
  if (suits.isFalse())
    return false;

  SmallVector<Weave, 0> slices = cut(*weave);
  for (const Weave &slice : slices)
    suits = suits & (slice.address % kRunBytes == 0) &
            (((slice.width | slice.pitch) % kRunBytes == 0) |
             (slice.width == slice.pitch));
  emitIf(launcher.b, suits, [&] {
    for (const Weave &slice : slices)
      launchWeave(launcher, slice);
  });
  return suits;
}
