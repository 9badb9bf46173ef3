//===- Masks.cpp - Counts and scans masks on the host ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Threads count parts of the mask. Sums of those counts then tell each part
// where its places go.
//
//===----------------------------------------------------------------------===//

#include "cpu/Masks.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

using namespace tensorx::runtime;

/// The entries of a task, and those that are listed at a time.
static constexpr int64_t kPartSize = 1 << 14, kBatchSize = 1024;

static int64_t countParts(const MaskScan &scan) {
  return (scan.numEntries + kPartSize - 1) / kPartSize;
}

/// How many elements follow `position` at the innermost stride, itself
/// included.
static int64_t countRest(const FlatView &view, int64_t position) {
  int64_t size = view.sizes[view.rank - 1];
  return size - position % size;
}

static int64_t getStep(const FlatView &view) {
  return view.strides[view.rank - 1];
}

static const uint8_t *getBytes(const FlatView &view, int64_t position) {
  return reinterpret_cast<const uint8_t *>(view.getAddress(position));
}

static int64_t countDense(const uint8_t *entries, int64_t size) {
  // A count of one byte lets the compiler use every lane.
  constexpr int64_t kBlock = 128;
  int64_t count = 0, at = 0;
  for (; at + kBlock <= size; at += kBlock) {
    uint8_t some = 0;
    for (int64_t offset = 0; offset < kBlock; ++offset)
      some += entries[at + offset] != 0;
    count += some;
  }
  for (; at < size; ++at)
    count += entries[at] != 0;
  return count;
}

/// A bit for each of 8 entries, on a little-endian host.
static unsigned loadFlags(const uint8_t *entries) {
  constexpr uint64_t kLow = 0x7f7f7f7f7f7f7f7f, kGather = 0x0002040810204081;
  uint64_t word = 0;
  std::memcpy(&word, entries, sizeof(word));
  return ((((word & kLow) + kLow) | word) & ~kLow) * kGather >> 56;
}

static int64_t countPart(const MaskScan &scan, int64_t part) {
  int64_t end = std::min((part + 1) * kPartSize, scan.numEntries), count = 0;
  int64_t step = getStep(scan.mask);
  for (int64_t begin = part * kPartSize, size = 0; begin < end; begin += size) {
    size = std::min(end - begin, countRest(scan.mask, begin));
    const uint8_t *entries = getBytes(scan.mask, begin);
    if (step == 1)
      count += countDense(entries, size);
    else
      for (int64_t at = 0; at < size; ++at)
        count += entries[at * step] != 0;
  }
  return count;
}

namespace {
/// For each value of `loadFlags`: which bits are set, and how many.
struct SetBits {
  constexpr SetBits() {
    for (unsigned flags = 0; flags < 256; ++flags)
      for (uint16_t bit = 0; bit < 8; ++bit)
        if (flags >> bit & 1)
          numbers[flags][counts[flags]++] = bit;
  }

  uint16_t numbers[256][8] = {};
  uint8_t counts[256] = {};
};

/// The places among some entries that lie in one row.
struct Batch {
  /// Takes no branch, which a random mask would make costly.
  Batch(const MaskScan &scan, int64_t begin, int64_t size) : begin(begin) {
    using Eight = uint16_t __attribute__((vector_size(16)));
    static constexpr SetBits kSetBits;
    const uint8_t *entries = getBytes(scan.mask, begin);
    int64_t step = getStep(scan.mask), found = 0, at = 0;
    for (Eight first = {}; step == 1 && at + 8 <= size; at += 8, first += 8) {
      unsigned flags = loadFlags(entries + at);
      Eight places;
      std::memcpy(&places, kSetBits.numbers[flags], sizeof(places));
      places += first;
      std::memcpy(offsets + found, &places, sizeof(places));
      found += kSetBits.counts[flags];
    }
    for (; at < size; ++at) {
      offsets[found] = static_cast<uint16_t>(at);
      found += entries[at * step] != 0;
    }
    count = found;
  }

  int64_t begin, count;
  uint16_t offsets[kBatchSize];
};
} // namespace

template <size_t Bytes>
static void moveElements(const MaskScan &scan, const Batch &batch,
                         uint8_t *result) {
  const uint8_t *source = getBytes(scan.source, batch.begin);
  int64_t from = getStep(scan.source), to = scan.step, count = batch.count;
#pragma unroll 4
  for (int64_t place = 0; place < count; ++place)
    std::memcpy(result + place * to, source + batch.offsets[place] * from,
                Bytes);
}

static void writeCoordinates(const MaskScan &scan, const Batch &batch,
                             uint8_t *result) {
  int64_t rest = batch.begin;
  for (int dim = scan.rank - 1; dim >= 0; rest /= scan.extents[dim--]) {
    int64_t first = rest % scan.extents[dim], step = scan.step;
    bool moves = dim == scan.rank - 1;
    uint8_t *row = result + dim * scan.pitch;
    for (int64_t place = 0, count = batch.count; place < count; ++place) {
      int64_t coordinate = first + (moves ? batch.offsets[place] : 0);
      std::memcpy(row + place * step, &coordinate, sizeof(coordinate));
    }
  }
}

/// Writes the places `[place, stop)`.
static void scanPart(const MaskScan &scan, int64_t part, int64_t place,
                     int64_t stop) {
  auto write = scan.elementBytes == 0   ? writeCoordinates
               : scan.elementBytes == 1 ? moveElements<1>
               : scan.elementBytes == 2 ? moveElements<2>
               : scan.elementBytes == 4 ? moveElements<4>
               : scan.elementBytes == 8 ? moveElements<8>
                                        : moveElements<16>;
  int64_t end = std::min((part + 1) * kPartSize, scan.numEntries);
  int64_t width = scan.extents[scan.rank - 1];
  for (int64_t begin = part * kPartSize, size = 0; begin < end && place < stop;
       begin += size) {
    size = std::min({end - begin, kBatchSize, countRest(scan.mask, begin),
                     scan.elementBytes ? countRest(scan.source, begin)
                                       : width - begin % width});
    Batch batch(scan, begin, size);
    batch.count = std::min(batch.count, stop - place);
    write(scan, batch,
          reinterpret_cast<uint8_t *>(scan.result) + place * scan.step);
    place += batch.count;
  }
}

static void runParts(CallState &call, ThreadPool &threads, const MaskScan &scan,
                     int64_t bytes, const ThreadPool::Task &task) {
  call.statistics.threadedKernels +=
      threads.run(countParts(scan), bytes, task) > 1;
  call.countKernel();
}

int64_t tensorx::runtime::countOnHost(CallState &call, ThreadPool &threads,
                                      const MaskScan &scan) {
  std::atomic<int64_t> total = 0;
  runParts(call, threads, scan, scan.numEntries,
           [&](int64_t begin, int64_t end) {
             int64_t count = 0;
             for (int64_t part = begin; part < end; ++part)
               count += countPart(scan, part);
             total += count;
           });
  return total;
}

void tensorx::runtime::scanOnHost(CallState &call, ThreadPool &threads,
                                  const MaskScan &scan) {
  int64_t numParts = countParts(scan);
  ScratchArray<int64_t> storage(call.scratch, TxMemoryHost, numParts + 1);
  int64_t *starts = storage.get();
  starts[0] = 0;
  runParts(call, threads, scan, scan.numEntries,
           [&](int64_t begin, int64_t end) {
             for (int64_t part = begin; part < end; ++part)
               starts[part + 1] = countPart(scan, part);
           });
  std::partial_sum(starts, starts + numParts + 1, starts);
  runParts(call, threads, scan, scan.numEntries + scan.capacity * 8,
           [&](int64_t begin, int64_t end) {
             for (int64_t part = begin; part < end; ++part)
               scanPart(scan, part, starts[part],
                        std::min(starts[part + 1], scan.capacity));
           });
}
