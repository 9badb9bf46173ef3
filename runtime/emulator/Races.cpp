//===- Races.cpp - Finds races in shared memory ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "emulator/Races.h"

#include "emulator/Block.h"

#include <algorithm>

using namespace tensorx::runtime::emulator;

bool RaceFinder::isUnordered(const Touch &earlier, unsigned thread) const {
  unsigned warp = thread / kLanes;
  return earlier.time >= barrierTime && earlier.thread != thread &&
         (earlier.thread / kLanes != warp || earlier.time >= warpTimes[warp]);
}

/// Of two threads, at least one is not `thread`.
bool RaceFinder::isUnordered(const Group &earlier, unsigned thread) const {
  return earlier.last.time >= barrierTime &&
         (isUnordered(earlier.last, thread) ||
          earlier.warpTime >= barrierTime ||
          earlier.laneTime >=
              std::max(barrierTime, warpTimes[thread / kLanes]));
}

void RaceFinder::join(Group &group, unsigned thread) const {
  if (group.last.thread / kLanes != thread / kLanes)
    group.warpTime = group.last.time;
  else if (group.last.thread != thread)
    group.laneTime = group.last.time;
  group.last = {now, thread};
}

void RaceFinder::splitIntoBytes() {
  std::vector<Cell> words = std::move(cells);
  cells.clear();
  for (const Cell &word : words)
    cells.insert(cells.end(), 4, word);
  cellBits = 0;
}

bool RaceFinder::describe(unsigned thread, uint64_t offset, int flags,
                          const char *other) {
  description = "thread " + std::to_string(thread) +
                (flags & TxAccessAtomic  ? " updates"
                 : flags & TxAccessWrite ? " writes"
                                         : " reads") +
                " byte " + std::to_string(offset) + ", which another has " +
                other + " since the last barrier";
  return false;
}

bool RaceFinder::check(unsigned thread, uint64_t offset, uint64_t bytes,
                       int flags) {
  if (cellBits > 0 && (offset | bytes) % 4 != 0)
    splitIntoBytes();
  bool isAtomic = flags & TxAccessAtomic, isRead = flags == TxAccessRead;
  for (uint64_t at = offset; at < offset + bytes; at += 1U << cellBits) {
    Cell &cell = cells[at >> cellBits];
    if (isUnordered(cell.write, thread))
      return describe(thread, at, flags, "written");
    if (!isRead && isUnordered(cell.reads, thread))
      return describe(thread, at, flags, "read");
    if (!isAtomic && isUnordered(cell.atomics, thread))
      return describe(thread, at, flags, "updated");
    if (isAtomic || isRead)
      join(isAtomic ? cell.atomics : cell.reads, thread);
    else
      cell.write = {now, thread};
  }
  return true;
}
