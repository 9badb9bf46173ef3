//===- Races.h - Finds races in shared memory -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_EMULATOR_RACES_H
#define TENSORX_RUNTIME_EMULATOR_RACES_H

#include "tensorx/RuntimeSupport.h"

#include <array>
#include <string>
#include <vector>

namespace tensorx::runtime::emulator {

/// Two threads race if they touch one byte with no barrier between them, unless
/// both read or both are atomic. That does not depend on which of them ran
/// first, so one run finds every race that its data can have.
class RaceFinder {
public:
  explicit RaceFinder(size_t sharedBytes) : cells(sharedBytes / 4 + 1) {}

  /// The start of a block counts as a barrier too.
  void passBarrier() { barrierTime = ++now; }
  void passWarpBarrier(unsigned warp) { warpTimes[warp] = ++now; }

  /// Returns false if the access races with an earlier one.
  bool check(unsigned thread, uint64_t offset, uint64_t bytes, int flags);
  const std::string &describeLastRace() const { return description; }

private:
  struct Touch {
    uint32_t time = 0, thread = 0;
  };
  /// Accesses that do not race with each other. The last one is kept, and when
  /// there last was one by another lane of its warp, and by another warp.
  struct Group {
    Touch last;
    uint32_t laneTime = 0, warpTime = 0;
  };
  struct Cell {
    Touch write;
    Group reads, atomics;
  };

  bool isUnordered(const Touch &earlier, unsigned thread) const;
  bool isUnordered(const Group &earlier, unsigned thread) const;
  void join(Group &group, unsigned thread) const;
  void splitIntoBytes();
  bool describe(unsigned thread, uint64_t offset, int flags, const char *other);

  /// A cell is a word, until something narrower is accessed.
  std::vector<Cell> cells;
  unsigned cellBits = 2;
  uint32_t now = 0, barrierTime = 0;
  std::array<uint32_t, 32> warpTimes = {};
  std::string description;
};

} // namespace tensorx::runtime::emulator

#endif // TENSORX_RUNTIME_EMULATOR_RACES_H
