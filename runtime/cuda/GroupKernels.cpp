//===- GroupKernels.cpp - A stable radix sort, and its groups -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/GroupKernels.h"

namespace tensorx::runtime {

static constexpr int kThreads = GroupTable::kThreads, kTile = GroupTable::kTile;
static constexpr int kWarps = GroupTable::kWarps;
static constexpr int kPerThread = GroupTable::kEntriesPerThread;

static uint32_t getKey(uint64_t entry) { return entry >> 32; }

static int getDigit(const GroupTable &table, uint64_t entry) {
  return static_cast<int>(getKey(entry) >> table.shift) &
         ((1 << table.digitBits) - 1);
}

static Global<uint32_t> getCounts(const GroupTable &table, int digit) {
  return table.counts + digit * (table.numTiles + 1);
}

/// A warp has consecutive entries. Those past the end sort last.
static void loadTile(const GroupTable &table, uint64_t (&entries)[kPerThread]) {
  int warp = getThread() / kWarpSize, lane = getThread() % kWarpSize;
  int64_t at =
      int64_t(getBlock()) * kTile + warp * kWarpSize * kPerThread + lane;
  for (uint64_t &entry : entries) {
    entry = at < table.numEntries ? table.entries[at] : ~uint64_t(0);
    at += kWarpSize;
  }
}

TX_KERNEL(countDigits, GroupTable) {
  Shared<uint32_t> counts = {0};
  int numDigits = 1 << table.digitBits;
  uint64_t entries[kPerThread];
  loadTile(table, entries);
  for (int digit = getThread(); digit < numDigits; digit += kThreads)
    counts.set(digit, 0);
  syncBlock();
  for (uint64_t entry : entries)
    atomicIncrement(counts.at<kAtomic>(getDigit(table, entry)));
  syncBlock();
  for (int digit = getThread(); digit < numDigits; digit += kThreads)
    getCounts(table, digit).set(getBlock(), counts[digit]);
}

TX_KERNEL(sumCounts, GroupTable) {
  replaceBySumsBefore(getCounts(table, getBlock()), table.numTiles);
}

namespace {
/// Sorts a tile in shared memory, so that its entries leave in runs.
class TileSorter {
public:
  explicit TileSorter(const GroupTable &table)
      : table(table), numDigits(1 << table.digitBits) {}

  void run() {
    uint64_t entries[kPerThread];
    uint32_t ranks[kPerThread];
    loadTile(table, entries);
    Shared<uint32_t> own = starts + getThread() / kWarpSize * numDigits;
    for (int digit = getThread() % kWarpSize; digit < numDigits;
         digit += kWarpSize)
      own.set(digit, 0);
    syncWarp();
#pragma unroll
    for (int item = 0; item < kPerThread; ++item)
      ranks[item] = rankInWarp(own, getDigit(table, entries[item]));
    syncBlock();
    placeDigits();
    syncBlock();
#pragma unroll
    for (int item = 0; item < kPerThread; ++item)
      tile.set(own[getDigit(table, entries[item])] + ranks[item],
               entries[item]);
    syncBlock();
    int64_t numReal = table.numEntries - int64_t(getBlock()) * kTile;
    for (int at = getThread(); at < kTile && at < numReal; at += kThreads) {
      uint64_t entry = tile[at];
      table.sorted.set(uint32_t(moves[getDigit(table, entry)] + at), entry);
    }
  }

private:
  /// How many entries of the warp with this digit come before this lane's.
  uint32_t rankInWarp(Shared<uint32_t> seen, int digit) const {
    uint32_t peers = matchLanes(digit, table.digitBits);
    uint32_t before = peers & ((1U << getThread() % kWarpSize) - 1);
    uint32_t rank = seen[digit] + __builtin_popcount(before);
    syncWarp();
    if (before == 0)
      seen.set(digit, rank + __builtin_popcount(peers));
    syncWarp();
    return rank;
  }

  /// Turns each warp's counts into its starts in the tile, and finds how far
  /// each digit moves from the tile to the result.
  void placeDigits() const {
    constexpr int kShare = GroupTable::kMaxDigits / kThreads;
    int begin = getThread() * kShare;
    int end = begin + kShare < numDigits ? begin + kShare : numDigits;
    uint32_t inTile = 0, inAll = 0;
    for (int digit = begin; digit < end; ++digit) {
      inAll += getCounts(table, digit)[table.numTiles];
      for (int warp = 0; warp < kWarps; ++warp)
        inTile += starts[warp * numDigits + digit];
    }
    inTile = sumBefore(inTile, warpSums);
    inAll = sumBefore(inAll, warpSums);
    for (int digit = begin; digit < end; ++digit) {
      moves.set(digit, inAll + getCounts(table, digit)[getBlock()] - inTile);
      inAll += getCounts(table, digit)[table.numTiles];
      for (int warp = 0; warp < kWarps; ++warp) {
        uint32_t count = starts[warp * numDigits + digit];
        starts.set(warp * numDigits + digit, inTile);
        inTile += count;
      }
    }
  }

  const GroupTable &table;
  int numDigits;
  Shared<uint64_t> tile = {0};
  Shared<uint32_t> starts = {kTile * 8};
  Shared<uint32_t> moves = starts + kWarps * GroupTable::kMaxDigits;
  Shared<uint32_t> warpSums = moves + GroupTable::kMaxDigits;
};
} // namespace

TX_KERNEL(moveEntries, GroupTable) { TileSorter(table).run(); }

/// The first entry after `begin` with another key. Most groups are short.
static int64_t findEnd(const GroupTable &table, int64_t begin, uint32_t key) {
  auto isInside = [&](int64_t at) {
    return at < table.numEntries && getKey(table.entries[at]) == key;
  };
  int64_t step = 1;
  for (; isInside(begin + step); step *= 2)
    begin += step;
  while (step /= 2)
    begin += isInside(begin + step) ? step : 0;
  return begin + 1;
}

TX_KERNEL(findGroups, GroupTable) {
  forEachInGrid(table.numEntries, [&](int64_t at) {
    uint32_t key = getKey(table.entries[at]);
    if (key >= table.numKeys ||
        (at > 0 && getKey(table.entries[at - 1]) == key))
      return;
    table.groups.set(table.numKeys <= table.numEntries ? key : at,
                     uint64_t(findEnd(table, at, key)) << 32 | at);
  });
}

#ifndef __NVPTX__
static const TxEmulatedKernel kEmulated[] = {
    TX_EMULATED(countDigits, GroupTable),
    TX_EMULATED(sumCounts, GroupTable),
    TX_EMULATED(moveEntries, GroupTable),
    TX_EMULATED(findGroups, GroupTable),
    {}};
const KernelModule kGroupKernels = {
#include "GroupKernels.ptx.inc"
    , kEmulated};
#endif

} // namespace tensorx::runtime
