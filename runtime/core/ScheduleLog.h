//===- ScheduleLog.h - Which schedules a call runs ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_SCHEDULELOG_H
#define TENSORX_RUNTIME_CORE_SCHEDULELOG_H

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>

namespace tensorx::runtime {

/// The names belong to the compiled module, and are kept only during a call.
class ScheduleLog {
public:
  void startCall() {
    current = forced = nullptr;
    hasForcedRun = false;
  }
  /// Null for work that no schedule chooses.
  void begin(const char *name) { current = name; }
  void force(const char *name) { forced = name; }
  bool isForced(const char *name) const {
    return forced && std::strcmp(name, forced) == 0;
  }

  void countKernel() {
    if (!current)
      return;
    hasForcedRun |= isForced(current);
    if (counts)
      ++(*counts)[current];
  }
  /// The schedule that was forced and has not run, or else null.
  const char *findUnmet() const { return hasForcedRun ? nullptr : forced; }

  /// The kernels of each schedule. They are counted only once this is set.
  std::optional<std::map<std::string, int64_t>> counts;

private:
  const char *current = nullptr, *forced = nullptr;
  bool hasForcedRun = false;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_SCHEDULELOG_H
