//===- GroupEntries.cpp - Groups a scatter's updates by their slots -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/GroupEntries.h"

#include "cuda/GroupKernels.h"

#include <utility>

using namespace tensorx::runtime;

static void sortAndGroup(const OwnKernels &kernels, GroupTable &table) {
  auto launch = [&](const char *kernel, int64_t blocks, int64_t sharedBytes) {
    kernels.launch(kGroupKernels, kernel,
                   {blocks, GroupTable::kThreads, sharedBytes}, &table);
  };
  // The key of a bad index is `numKeys` itself.
  int keyBits = 64 - __builtin_clzll(table.numKeys | 1);
  int numPasses =
      (keyBits + GroupTable::kMaxDigitBits - 1) / GroupTable::kMaxDigitBits;
  int digitBits = (keyBits + numPasses - 1) / numPasses;
  ScratchArray<uint32_t> counts(kernels.call.scratch, TxMemoryDevice,
                                (table.numTiles + 1) << digitBits);
  table.counts = {reinterpret_cast<uint64_t>(counts.get())};
  for (table.shift = 0; table.shift < keyBits; table.shift += digitBits) {
    table.digitBits = std::min(digitBits, keyBits - table.shift);
    launch("countDigits", table.numTiles, GroupTable::kMaxDigits * 4);
    launch("sumCounts", 1 << table.digitBits, GroupTable::kWarps * 4);
    launch("moveEntries", table.numTiles, GroupTable::kSharedBytes);
    std::swap(table.entries, table.sorted);
  }
  kernels.device.zero(reinterpret_cast<void *>(table.groups.address),
                      std::min(table.numEntries, table.numKeys) * 8);
  launch("findGroups", (table.numEntries - 1) / GroupTable::kThreads + 1, 0);
}

void *tensorx::runtime::groupEntries(const OwnKernels &kernels, void *entries,
                                     int64_t count, int64_t numKeys,
                                     void *groups) {
  GroupTable table = {};
  table.entries = {reinterpret_cast<uint64_t>(entries)};
  table.sorted = table.entries + count;
  table.groups = {reinterpret_cast<uint64_t>(groups)};
  table.numEntries = count;
  table.numTiles = (count - 1) / GroupTable::kTile + 1;
  table.numKeys = numKeys;
  sortAndGroup(kernels, table);
  return reinterpret_cast<void *>(table.entries.address);
}
