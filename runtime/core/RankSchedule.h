//===- RankSchedule.h - Chooses how to compute ranks ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_RANKSCHEDULE_H
#define TENSORX_RUNTIME_CORE_RANKSCHEDULE_H

#include "core/ScheduleLog.h"

#include <algorithm>

namespace tensorx::runtime {

template <typename Task>
struct RankSchedule {
  /// Whether it gives right results. That depends on no threshold.
  bool (*isLegal)(Task &);
  /// Whether it should be chosen. It is asked first, since `isLegal` may have
  /// to load a library.
  bool (*pays)(Task &);
  void (*run)(Task &);

  bool suits(Task &task) const { return pays(task) && isLegal(task); }
  static bool always(Task &) { return true; }
};

template <typename Task>
struct RankRow {
  const char *name;
  const RankSchedule<Task> *schedule;
};

/// Runs the forced row if that is legal, and else the first that suits.
template <typename Task, size_t Count>
void runRankSchedule(const RankRow<Task> (&rows)[Count], Task &task,
                     ScheduleLog &log) {
  const RankRow<Task> *end = rows + Count;
  const RankRow<Task> *row = std::find_if(rows, end, [&](const auto &each) {
    return log.isForced(each.name) && each.schedule->isLegal(task);
  });
  if (row == end)
    row = std::find_if(rows, end - 1, [&](const auto &each) {
      return each.schedule->suits(task);
    });
  log.begin(row->name);
  row->schedule->run(task);
}

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_RANKSCHEDULE_H
