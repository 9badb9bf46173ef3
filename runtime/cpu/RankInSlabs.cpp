//===- RankInSlabs.cpp - Reduces a matrix that fits in the cache ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each step reads and writes the rest of the matrix only once: a column takes
// the last step's reflection from the right, this step's from the left, and
// adds to the next one from the right.

#include "cpu/Simd.h"
#include "cpu/SimdRanks.h"

using namespace tensorx::runtime;

namespace {
template <typename Types>
class SlabReducer {
  using Real = typename Types::Real;
  using Vector = typename Types::Vector;
  using Number = typename Types::Number;
  using Run = typename Types::Numbers;
  static constexpr int kLanes = Types::kLanes, kParts = Types::kParts;

public:
  explicit SlabReducer(Slab &slab)
      : slab(slab), problem(*slab.problem),
        columns(static_cast<int>(problem.columns)),
        pitch(slab.capacity / kLanes), cells(static_cast<Run *>(slab.work)),
        left(getColumn(columns)), pending(left + pitch), next(pending + pitch),
        right(reinterpret_cast<Number *>(next + pitch)),
        band(reinterpret_cast<Real *>(next + 2 * pitch)) {}

  void takeRows(int64_t begin, int64_t end) {
    while (begin < end) {
      if (slab.numRows == slab.capacity)
        shorten();
      int room = slab.capacity - slab.numRows;
      int count = end - begin < room ? static_cast<int>(end - begin) : room;
      load(begin, count);
      begin += count;
    }
  }

  void takeShortened(const Slab &other) {
    if (slab.numRows + other.numRows > slab.capacity)
      shorten();
    const Run *source = static_cast<const Run *>(other.work);
    for (int column = 0; column < columns; ++column)
      for (int row = 0; row < other.numRows; ++row)
        set(getColumn(column), slab.numRows + row,
            get(source + column * pitch, row));
    slab.numRows += other.numRows;
  }

  void shorten() {
    if (slab.numRows <= columns)
      return;
    clearPastRows();
    for (int step = 0; step < columns; ++step) {
      Reflection<Number> reflection = startLeft(step);
      sweep</*IsTwoSided=*/false>(reflection, step);
      set(getColumn(step), step, reflection.image);
      for (int row = step + 1; row < columns; ++row)
        set(getColumn(step), row, {});
    }
    slab.numRows = columns;
  }

  void writeRanks() {
    // From this shape on, QR and then a square matrix take fewer operations.
    if (slab.numRows * 3 >= columns * 5)
      shorten();
    bidiagonalize();
    auto read = [&](int64_t at) -> double { return band[at]; };
    tensorx::runtime::writeRanks<HostMemory>(
        problem, slab.matrix, Bidiagonal{columns, read}, slab.largest);
  }

private:
  Run *getColumn(int column) const { return cells + column * pitch; }
  int countRuns() const { return (slab.numRows + kLanes - 1) / kLanes; }

  static Real &getPart(const Run *column, unsigned row, int part) {
    auto *reals = reinterpret_cast<Real *>(const_cast<Run *>(column));
    return reals[(row / kLanes * kParts + part) * kLanes + row % kLanes];
  }
  static Number get(const Run *column, int row) {
    return Field<Number>::make(getPart(column, row, 0),
                               getPart(column, row, kParts - 1));
  }
  static void set(Run *column, int row, Number number) {
    for (int part = 0; part < kParts; ++part)
      getPart(column, row, part) = reinterpret_cast<Real *>(&number)[part];
  }
  static Run spread(Number number) {
    auto *parts = reinterpret_cast<Real *>(&number);
    return Field<Run>::make(Vector{} + parts[0], Vector{} + parts[kParts - 1]);
  }
  static Number addLanes(const Run &run) {
    Number sums[kLanes];
    for (int lane = 0; lane < kLanes; ++lane)
      sums[lane] = get(&run, lane);
    for (int half = kLanes / 2; half > 0; half /= 2)
      for (int lane = 0; lane < half; ++lane)
        sums[lane] = sums[lane] + sums[lane + half];
    return sums[0];
  }

  void load(int64_t top, int count) {
    // With these as constants, readEntry is a plain load.
    RankProblem known = problem;
    known.input.isDouble = sizeof(typename Types::Input) == sizeof(double);
    known.isComplex = kParts == 2;
    uint64_t address = getMatrixAddress(problem, slab.matrix);
    Scale scale(slab.largest);
    constexpr int kTile = 64;
    for (int first = 0, filled = slab.numRows; first < count; first += kTile)
      for (int column = 0; column < columns; ++column)
        for (int row = first; row < first + kTile && row < count; ++row)
          set(getColumn(column), filled + row,
              toNumber<Number>(
                  readEntry<HostMemory>(known, address, top + row, column),
                  scale));
    slab.numRows += count;
  }

  void clearPastRows() {
    for (int column = 0; column < columns; ++column)
      for (int row = slab.numRows; row % kLanes != 0; ++row)
        set(getColumn(column), row, {});
  }

  /// Puts the vector of the reflection for column `step` in `left`, with zeros
  /// above its head, so that whole runs can be reflected.
  Reflection<Number> startLeft(int step) {
    const Run *pivot = getColumn(step);
    int first = step / kLanes;
    for (int run = first; run < countRuns(); ++run)
      left[run] = pivot[run];
    for (int row = first * kLanes; row <= step; ++row)
      set(left, row, {});
    Vector squares = {};
    for (int run = first; run < countRuns(); ++run)
      squares += Field<Run>::square(left[run]);
    Real tail = 0;
    for (int lane = 0; lane < kLanes; ++lane)
      tail += squares[lane];
    Reflection<Number> reflection(get(pivot, step), tail);
    set(left, step, reflection.head);
    return reflection;
  }

  /// Takes `Count` columns through one step, while they are in the nearest
  /// cache.
  template <bool IsTwoSided, int Count>
  TX_INLINE void reflectColumns(const Reflection<Number> &reflection, int step,
                                int first) {
    Run *lines = getColumn(first), factors[Count], sums[Count] = {};
    const Run *vector = left, *last = pending;
    const int begin = step / kLanes, end = countRuns(), apart = pitch;
    for (int line = 0; IsTwoSided && line < Count; ++line)
      factors[line] = spread(right[first + line]);
    for (int run = begin; run < end; ++run) {
      Run entry = Field<Run>::conjugate(vector[run]);
      Run share = IsTwoSided ? last[run] : Run{};
#pragma GCC unroll 4
      for (int line = 0; line < Count; ++line) {
        Run cell = lines[line * apart + run];
        if (IsTwoSided)
          lines[line * apart + run] = cell = cell - share * factors[line];
        sums[line] = sums[line] + entry * cell;
      }
    }

    Run weights[Count];
    for (int line = 0; line < Count; ++line) {
      Number factor = addLanes(sums[line]) * reflection.weight;
      factors[line] = spread(factor);
      if (!IsTwoSided)
        continue;
      Number entry = get(lines + line * apart, step) - factor * reflection.head;
      right[first + line] = entry;
      // The first column's weight is the head, which is not known yet.
      weights[line] = spread(
          first + line > step + 1 ? Field<Number>::conjugate(entry) : Number{});
    }
    Run *products = next;
    for (int run = begin; run < end; ++run) {
      Run entry = vector[run], product = IsTwoSided ? products[run] : Run{};
#pragma GCC unroll 4
      for (int line = 0; line < Count; ++line) {
        Run cell = lines[line * apart + run] - entry * factors[line];
        lines[line * apart + run] = cell;
        if (IsTwoSided)
          product = product + cell * weights[line];
      }
      if (IsTwoSided)
        products[run] = product;
    }
  }

  template <bool IsTwoSided>
  void sweep(const Reflection<Number> &reflection, int step) {
    constexpr int kTogether = 4 / kParts;
    int column = step + 1;
    for (; column + kTogether <= columns; column += kTogether)
      reflectColumns<IsTwoSided, kTogether>(reflection, step, column);
    for (; column < columns; ++column)
      reflectColumns<IsTwoSided, 1>(reflection, step, column);
  }

  /// Finds the reflection for row `step`, and applies it to the next column.
  /// Each other column still has to lose `pending` times its entry of `right`.
  Real startRight(int step) {
    Real tail = 0;
    for (int column = step + 2; column < columns; ++column)
      tail += Field<Number>::square(right[column]);
    Reflection<Number> reflection(right[step + 1], tail);
    Run head = spread(reflection.head), *first = getColumn(step + 1);
    Vector weight = Vector{} + reflection.weight;
    for (int run = step / kLanes; run < countRuns(); ++run) {
      pending[run] =
          (next[run] + first[run] * Field<Run>::conjugate(head)) * weight;
      first[run] = first[run] - pending[run] * head;
      next[run] = Run{};
    }
    return reflection.length;
  }

  void bidiagonalize() {
    clearPastRows();
    for (int run = 0; run < countRuns(); ++run)
      pending[run] = next[run] = Run{};
    for (int column = 0; column < columns; ++column)
      right[column] = Number{};
    for (int step = 0; step < columns; ++step) {
      Reflection<Number> reflection = startLeft(step);
      band[2 * step] = reflection.length;
      sweep</*IsTwoSided=*/true>(reflection, step);
      if (step + 1 < columns)
        band[2 * step + 1] = startRight(step);
    }
  }

  Slab &slab;
  const RankProblem &problem;
  int columns, pitch;
  Run *cells, *left, *pending, *next;
  Number *right;
  Real *band;
};
} // namespace

/// Compares magnitudes as integers, which vectorizes, and ranks NaN first.
template <typename Real, typename Bits>
static uint64_t findLargestAs(const RankProblem &problem, uint64_t address) {
  constexpr Bits kMagnitude = ~(Bits(1) << (8 * sizeof(Bits) - 1));
  int64_t parts = problem.isComplex ? 2 : 1, bytes = parts * sizeof(Real);
  bool isByRow = problem.columnStride == bytes;
  int64_t numLines = isByRow ? problem.rows : problem.columns;
  int64_t length = (isByRow ? problem.columns : problem.rows) * parts;
  Bits largest = 0;
  for (int64_t line = 0; line < numLines; ++line) {
    const char *reals = HostMemory::at<const char>(
        address + line * (isByRow ? problem.rowStride : problem.columnStride));
    for (int64_t at = 0; at < length; ++at) {
      Bits bits;
      __builtin_memcpy(&bits, reals + at * sizeof(Real), sizeof(Real));
      largest = (bits & kMagnitude) > largest ? bits & kMagnitude : largest;
    }
  }
  return getMagnitudeBits({__builtin_bit_cast(Real, largest), 0});
}

static uint64_t findLargest(const RankProblem &problem, int64_t matrix) {
  uint64_t address = getMatrixAddress(problem, matrix), largest = 0;
  int64_t bytes =
      (problem.input.isDouble ? 8 : 4) * (problem.isComplex ? 2 : 1);
  if (!problem.isHermitian &&
      (problem.rowStride == bytes || problem.columnStride == bytes))
    return problem.input.isDouble
               ? findLargestAs<double, uint64_t>(problem, address)
               : findLargestAs<float, uint32_t>(problem, address);
  for (int64_t row = 0; row < problem.rows; ++row)
    for (int64_t column = 0;
         column < (problem.isHermitian ? row + 1 : problem.columns); ++column)
      largest = getLarger(largest, getMagnitudeBits(readEntry<HostMemory>(
                                       problem, address, row, column)));
  return largest;
}

template <typename Use>
static void withReducer(Slab &slab, Use use) {
  withSimd(*slab.problem,
           [&](auto types) { use(SlabReducer<decltype(types)>(slab)); });
}

const SlabCode tensorx::runtime::TX_SIMD::kSlabs = {
    findLargest,
    [](Slab &slab, int64_t begin, int64_t end) {
      withReducer(slab, [&](auto reducer) { reducer.takeRows(begin, end); });
    },
    [](Slab &slab) {
      withReducer(slab, [](auto reducer) { reducer.shorten(); });
    },
    [](Slab &slab, const Slab &other) {
      withReducer(slab, [&](auto reducer) { reducer.takeShortened(other); });
    },
    [](Slab &slab) {
      withReducer(slab, [](auto reducer) { reducer.writeRanks(); });
    }};
