//===- RankKernels.cpp - The kernels of matrix_rank -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The build makes PTX of this file once for each NumberKind, in TX_NUMBER_KIND,
// so that the driver compiles only what a program uses.

#include "cuda/RankKernels.h"

#include "core/RankCount.h"
#include "cuda/BlockReflections.h"

namespace tensorx::runtime {
namespace {

/// The first to fail records its matrix, as compiled kernels do.
TX_INLINE void report(const RankTable &table, int64_t matrix, uint64_t largest,
                      bool isCounted) {
  if (isCounted)
    return;
  Global<uint64_t> status = {table.status};
  if (claim(status.at<kAtomic>(0),
            largest < kInfinityBits    ? table.messages.forBand
            : largest == kInfinityBits ? table.messages.forInfinity
                                       : table.messages.forNaN))
    status.set(1, matrix);
}

/// Calls `visit` on this thread's share of the positions of some rows, in the
/// order in which the input lies. The share is every `step`th from `begin`.
template <typename Visit>
TX_INLINE void forEachEntry(const RankTable &table, int64_t rows, int64_t begin,
                            int64_t step, Visit visit) {
  const RankProblem &problem = table.problem;
  bool isByRow =
      !table.source.address && __builtin_llabs(problem.columnStride) <
                                   __builtin_llabs(problem.rowStride);
  int64_t inner = isByRow ? problem.columns : rows;
  int64_t outer = isByRow ? rows : problem.columns;
  int64_t slowStep = step / inner, fastStep = step - slowStep * inner;
  int64_t slow = begin / inner, fast = begin - slow * inner;
#pragma unroll 2
  while (slow < outer) {
    visit(isByRow ? slow : fast, isByRow ? fast : slow);
    fast += fastStep;
    slow += slowStep + (fast >= inner);
    fast -= fast >= inner ? inner : 0;
  }
}

/// The largest magnitude in a warp's share of a matrix.
TX_INLINE uint64_t findLargestInWarp(const RankTable &table, int64_t slot,
                                     int64_t begin, int64_t step) {
  const RankProblem &problem = table.problem;
  uint64_t address = getMatrixAddress(problem, table.firstMatrix + slot);
  uint64_t largest = 0;
  forEachEntry(
      table, problem.rows, begin, step, [&](int64_t row, int64_t column) {
        largest = getLarger(largest, getMagnitudeBits(readEntry<GlobalMemory>(
                                         problem, address, row, column)));
      });
  for (int distance = 1; distance < kWarpSize; distance *= 2)
    largest = getLarger(largest,
                        readLane(largest, getThread() % kWarpSize ^ distance));
  return largest;
}

/// A block's place among those that work on one matrix.
struct Place {
  TX_INLINE explicit Place(const RankTable &table)
      : slot(getBlock() / table.blocksPerMatrix),
        block(getBlock() % table.blocksPerMatrix),
        thread(int64_t(block) * getBlockSize() + getThread()),
        numThreads(int64_t(table.blocksPerMatrix) * getBlockSize()) {}

  int slot, block;
  int64_t thread, numThreads;
};

template <typename Number>
struct Kernels {
  using Sums = LineSums<Number>;
  using InShared = Reduction<Number, Shared<Number>, int>;
  using InGlobal = Reduction<Number, Global<Number>, int64_t>;
  static_assert(sizeof(Sums) == RankTable::kPartialsPerNumber * sizeof(Number));

  TX_INLINE static InGlobal open(const RankTable &table,
                                 const PackedMatrices &packed, int64_t slot) {
    int64_t columns = table.problem.columns;
    return {Global<Number>{packed.address} + slot * packed.pitch * columns,
            static_cast<int>(packed.rows), static_cast<int>(columns),
            packed.pitch};
  }

  /// Copies `rows` rows from `top` on, scaled. A matrix that is not finite
  /// becomes zeros.
  template <typename Array, typename Offset>
  TX_INLINE static void
  load(const RankTable &table, int64_t slot, uint64_t largest, int64_t top,
       int64_t rows, Array cells, Offset pitch, int64_t begin, int64_t step) {
    const RankProblem &problem = table.problem;
    uint64_t address = getMatrixAddress(problem, table.firstMatrix + slot);
    InGlobal packed = open(table, table.source, slot);
    Scale scale(largest);
    forEachEntry(table, rows, begin, step, [&](int64_t row, int64_t column) {
      Number entry = {};
      if (!table.source.address && largest < kInfinityBits)
        entry = toNumber<Number>(
            readEntry<GlobalMemory>(problem, address, top + row, column),
            scale);
      else if (table.source.address &&
               !(table.source.isTriangular && top + row > column))
        entry = packed.cells[column * packed.pitch + top + row];
      cells.set(Offset(column) * pitch + Offset(row), entry);
    });
  }

  TX_INLINE static uint64_t getLargest(const RankTable &table, int64_t slot) {
    if (table.largest.address)
      return table.largest[slot];
    Shared<uint64_t> ofWarps = {0};
    uint64_t largest =
        findLargestInWarp(table, slot, getThread(), getBlockSize());
    if (getThread() % kWarpSize == 0)
      ofWarps.set(getThread() / kWarpSize, largest);
    syncBlock();
    for (int warp = 0; warp < getBlockSize() / kWarpSize; ++warp)
      largest = getLarger(largest, ofWarps[warp]);
    return largest;
  }

  /// Shared memory has the partial sums, the band, and then perhaps the matrix.
  TX_INLINE static Shared<double> getBand() {
    return {getBlockSize() * static_cast<int>(sizeof(Sums))};
  }
  TX_INLINE static InShared getSharedMatrix(const RankTable &table, int rows) {
    int columns = static_cast<int>(table.problem.columns);
    // An odd pitch spreads both rows and columns over all banks.
    return {{(getBand() + 2 * columns).offset}, rows, columns, rows | 1};
  }

  template <bool IsShared, typename Matrix>
  TX_INLINE static void computeRanks(const RankTable &table, int64_t slot,
                                     const Matrix &matrix) {
    const RankProblem &problem = table.problem;
    uint64_t largest = getLargest(table, slot);
    load(table, slot, largest, 0, matrix.rows, matrix.cells, matrix.pitch,
         getThread(), getBlockSize());
    syncBlock();
    Shared<double> band = getBand();
    for (int step = 0; step < matrix.columns; ++step) {
      int at = 2 * step;
      auto keep = [&](const Reflection<Number> &done) {
        band.set(at, done.length);
      };
      if (IsShared)
        matrix.getColumns(step).reflectAcross(kWarpSize, {0}, keep);
      else
        matrix.getColumns(step).reflectAlong(keep);
      syncBlock();
      if (++at == 2 * matrix.columns - 1)
        break;
      matrix.getRows(step).reflectAcross(kWarpSize, {0}, keep);
      syncBlock();
    }

    int64_t number = table.firstMatrix + slot;
    auto read = [&](int64_t at) { return band[static_cast<int>(at)]; };
    for (int64_t own = getThread(); own < problem.resultsPerMatrix;
         own += getBlockSize())
      report(table, number, largest,
             writeRank<GlobalMemory>(
                 problem, number * problem.resultsPerMatrix + own,
                 Bidiagonal{problem.columns, read}, largest));
    syncBlock();
  }

  TX_INLINE static void rankInShared(const RankTable &table) {
    for (int64_t slot = getBlock(); slot < table.numMatrices;
         slot += getGridSize())
      computeRanks<true>(
          table, slot,
          getSharedMatrix(table, static_cast<int>(table.source.rows)));
  }

  TX_INLINE static void rankInGlobal(const RankTable &table) {
    for (int64_t slot = getBlock(); slot < table.numMatrices;
         slot += getGridSize())
      computeRanks<false>(table, slot, open(table, table.dest, getBlock()));
  }

  /// Zeros fill the matrix up to `Side`, and add only zero singular values.
  template <int Side>
  TX_INLINE static void rankInRegisters(const RankTable &table,
                                        int64_t number) {
    const RankProblem &problem = table.problem;
    uint64_t address = getMatrixAddress(problem, number), largest = 0;
    Number cells[Side * Side];
#pragma unroll
    for (int at = 0; at < Side * Side; ++at) {
      Entry entry = {};
      if (at % Side < problem.rows && at / Side < problem.columns)
        entry = readEntry<GlobalMemory>(problem, address, at % Side, at / Side);
      largest = getLarger(largest, getMagnitudeBits(entry));
      cells[at] = Field<Number>::make(entry.real, entry.imaginary);
    }
    Scale scale(largest);
#pragma unroll
    for (Number &cell : cells)
      cell = cell * scale.first * scale.second;
    double band[2 * Side];
    bidiagonalize(cells, Side, Side, Side, band);
    auto read = [&](int64_t at) { return band[at]; };
    report(table, number, largest,
           writeRanks<GlobalMemory>(problem, number, Bidiagonal{Side, read},
                                    largest));
  }

  TX_INLINE static void rankOf4(const RankTable &table) {
    if constexpr (sizeof(RealOf<Number>) == sizeof(double))
      forEachInGrid(table.numMatrices,
                    [&](int64_t number) { rankInRegisters<4>(table, number); });
  }

  TX_INLINE static void rankOf8(const RankTable &table) {
    if constexpr (__is_same(Number, double))
      forEachInGrid(table.numMatrices,
                    [&](int64_t number) { rankInRegisters<8>(table, number); });
  }

  TX_INLINE static void findLargest(const RankTable &table) {
    Place place(table);
    uint64_t largest =
        findLargestInWarp(table, place.slot, place.thread, place.numThreads);
    if (getThread() % kWarpSize == 0)
      atomicMax(table.largest.at<kAtomic>(place.slot), largest);
  }

  TX_INLINE static void pack(const RankTable &table) {
    Place place(table);
    load(table, place.slot, table.largest[place.slot], 0, table.source.rows,
         open(table, table.dest, place.slot).cells, table.dest.pitch,
         place.thread, place.numThreads);
  }

  TX_INLINE static void shortenSlabs(const RankTable &table) {
    Place place(table);
    int64_t top = int64_t(place.block) * table.slabRows;
    int64_t left = table.source.rows - top;
    InShared slab = getSharedMatrix(
        table, left < table.slabRows ? static_cast<int>(left) : table.slabRows);
    load(table, place.slot, table.largest[place.slot], top, slab.rows,
         slab.cells, slab.pitch, getThread(), getBlockSize());
    syncBlock();
    Shared<Number> diagonal = {getBand().offset};
    for (int step = 0; step < slab.columns && step < slab.rows; ++step) {
      slab.getColumns(step).reflectAcross(kWarpSize, {0},
                                          [&](const Reflection<Number> &done) {
                                            diagonal.set(step, done.image);
                                          });
      syncBlock();
    }
    InGlobal stack = open(table, table.dest, place.slot);
    for (int at = getThread(); at < slab.columns * slab.columns;
         at += getBlockSize()) {
      int column = at / slab.columns, row = at % slab.columns;
      Number entry = {};
      if (row <= column && row < slab.rows)
        entry = row == column ? diagonal[row]
                              : slab.cells[column * slab.pitch + row];
      stack.cells.set(column * stack.pitch +
                          int64_t(place.block) * slab.columns + row,
                      entry);
    }
  }

  /// This block's share of `lines`, and where the first block keeps the length.
  template <typename Reflect>
  TX_INLINE static void reflectShare(const RankTable &table, const Place &place,
                                     typename InGlobal::LinesOfStep lines,
                                     int share, int at, Reflect reflect) {
    int before = place.block * share;
    lines.lines = lines.lines + before * lines.across;
    lines.count = lines.count - before < share ? lines.count - before : share;
    Global<double> band = Global<double>{table.bidiagonal} +
                          place.slot * 2 * table.problem.columns;
    reflect(lines, [&](const Reflection<Number> &done) {
      if (place.block == 0)
        band.set(at, done.length);
    });
  }

  TX_INLINE static void reflectColumns(const RankTable &table) {
    Place place(table);
    reflectShare(table, place,
                 open(table, table.dest, place.slot).getColumns(table.step),
                 RankTable::kColumnsPerBlock, 2 * table.step,
                 [](auto lines, auto keep) { lines.reflectAlong(keep); });
  }

  TX_INLINE static void reflectRows(const RankTable &table) {
    Place place(table);
    reflectShare(table, place,
                 open(table, table.dest, place.slot).getRows(table.step),
                 RankTable::kRowsPerBlock, 2 * table.step + 1,
                 [](auto lines, auto keep) {
                   lines.reflectAcross(RankTable::kRowsPerBlock, {0}, keep);
                 });
  }

  TX_INLINE static bool countRank(const RankTable &table, int64_t own,
                                  int64_t slot, uint64_t largest) {
    const RankProblem &problem = table.problem;
    int64_t size = problem.columns;
    int64_t result = table.firstMatrix * problem.resultsPerMatrix + own;
    if (table.bidiagonal) {
      Global<double> band = Global<double>{table.bidiagonal} + slot * 2 * size;
      auto read = [&](int64_t at) { return band[at]; };
      return writeRank<GlobalMemory>(problem, result, Bidiagonal{size, read},
                                     largest);
    }
    uint64_t offset = slot * size * sizeof(RealOf<Number>);
    return writeRank<GlobalMemory>(
        problem, result,
        Tridiagonal<GlobalMemory>{size, table.diagonal + offset,
                                  table.beside ? table.beside + offset : 0,
                                  problem.needsDouble},
        largest);
  }

  TX_INLINE static void countRanks(const RankTable &table) {
    const RankProblem &problem = table.problem;
    if (problem.numMatrices == 0)
      return forEachInGrid(problem.numResults, [&](int64_t result) {
        storeRank<GlobalMemory>(problem, result, 0);
      });
    forEachInGrid(table.numMatrices * problem.resultsPerMatrix,
                  [&](int64_t own) {
                    int64_t slot = own / problem.resultsPerMatrix;
                    uint64_t largest = table.largest[slot];
                    report(table, table.firstMatrix + slot, largest,
                           countRank(table, own, slot, largest));
                  });
  }
};

template <int Kind>
auto makeNumber() {
  if constexpr (Kind >= 2)
    return Complex<decltype(makeNumber<Kind - 2>())>{};
  else if constexpr (Kind == 1)
    return double{};
  else
    return float{};
}
template <int Kind>
using KernelsOf = Kernels<decltype(makeNumber<Kind>())>;

} // namespace

// clang-format off
#define TX_RANK_KERNELS(X)                                                     \
  X(rankOf4) X(rankOf8) X(rankInShared) X(rankInGlobal) X(findLargest) X(pack) \
  X(shortenSlabs) X(reflectColumns) X(reflectRows) X(countRanks)
// clang-format on

#ifdef __NVPTX__

#define TX_DEFINE(name)                                                        \
  TX_KERNEL(name, RankTable) { KernelsOf<TX_NUMBER_KIND>::name(table); }
TX_RANK_KERNELS(TX_DEFINE)

#else

#define TX_LIST(name)                                                          \
  {#name,                                                                      \
   [](const void *table) {                                                     \
     KernelsOf<Kind>::name(*static_cast<const RankTable *>(table));            \
   },                                                                          \
   sizeof(RankTable)},
template <int Kind>
static const TxEmulatedKernel kEmulated[] = {TX_RANK_KERNELS(TX_LIST){}};

const KernelModule kRankKernels[] = {{
#include "RankKernels0.ptx.inc"
                                         , kEmulated<0>},
                                     {
#include "RankKernels1.ptx.inc"
                                         , kEmulated<1>},
                                     {
#include "RankKernels2.ptx.inc"
                                         , kEmulated<2>},
                                     {
#include "RankKernels3.ptx.inc"
                                         , kEmulated<3>}};

#endif

} // namespace tensorx::runtime
