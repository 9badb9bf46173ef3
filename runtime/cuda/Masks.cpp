//===- Masks.cpp - Counts and scans masks on the device -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Masks.h"
#include "cuda/MaskKernels.h"

using namespace tensorx::runtime;

namespace {
/// Tells each tile how many places come before it.
struct CountedTiles {
  CountedTiles(const OwnKernels &kernels, const MaskScan &scan)
      : kernels(kernels),
        table{scan, {}, (scan.numEntries - 1) / MaskTable::kTile + 1},
        counts(kernels.call.scratch, TxMemoryDevice, table.numTiles + 1) {
    table.counts = {reinterpret_cast<uint64_t>(counts.get())};
    launch("countTiles", table.numTiles, MaskTable::kSumBytes);
    launch("sumTiles", 1, MaskTable::kSumBytes);
  }

  void launch(const char *kernel, int64_t blocks, int64_t sharedBytes) const {
    kernels.launch(kMaskKernels, kernel,
                   {blocks, MaskTable::kThreads, sharedBytes}, &table);
  }

  const OwnKernels &kernels;
  MaskTable table;
  ScratchArray<uint64_t> counts;
};
} // namespace

int64_t tensorx::runtime::countOnDevice(const OwnKernels &kernels,
                                        const MaskScan &scan) {
  kernels.device.requireUncaptured("counting a mask");
  CountedTiles tiles(kernels, scan);
  int64_t count = 0;
  kernels.device.download(&count, tiles.counts.get() + tiles.table.numTiles,
                          sizeof(count));
  return count;
}

void tensorx::runtime::scanOnDevice(const OwnKernels &kernels,
                                    const MaskScan &scan) {
  CountedTiles tiles(kernels, scan);
  tiles.launch("listPlaces", tiles.table.numTiles, MaskTable::kSharedBytes);
}
