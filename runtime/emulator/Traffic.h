//===- Traffic.h - Counts what decides speed on a GPU ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_EMULATOR_TRAFFIC_H
#define TENSORX_RUNTIME_EMULATOR_TRAFFIC_H

#include "emulator/Block.h"

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace tensorx::runtime::emulator {

/// Hardware serves a warp's access as one request. Here its lanes run one after
/// another, so a request is put together afterwards: from the nth time since
/// the warp last met that each lane has come to one place in the kernel.
class Traffic {
public:
  struct Access {
    uint64_t address;
    /// Any number that tells the places in a kernel apart.
    uintptr_t site;
    uint8_t lane, bytes, flags;
    bool isShared;
    uint32_t request = 0;
  };

  void add(unsigned warp, const Access &access) {
    pending[warp].push_back(access);
  }
  /// Call it where the lanes of the warp meet, and where they end.
  void settle(unsigned warp);
  void endLaunch() { atomicsByAddress.clear(); }

  std::vector<std::pair<const char *, int64_t>> listCounts() const;

private:
  struct GlobalCounts {
    int64_t requests = 0, sectors = 0;
  };

  /// A place in a kernel, in one round of `settle`.
  struct Site {
    uintptr_t name = 0;
    uint64_t round = 0;
    std::array<uint32_t, kLanes> visits = {};
    std::vector<uint32_t> requests;
  };

  Site &findSite(uintptr_t name);
  void countGlobal(const Access *begin, const Access *end);
  void countShared(const Access *begin, const Access *end);

  std::array<std::vector<Access>, 32> pending;
  std::unordered_map<uintptr_t, Site> sites;
  std::array<Site *, 64> recentSites = {};
  uint64_t round = 0;
  /// A warp's accesses by request, and where each request ends.
  std::vector<Access> sorted;
  std::vector<size_t> ends;

  std::unordered_map<uint64_t, int64_t> atomicsByAddress;
  GlobalCounts loads, stores, atomics;
  int64_t mostAtomics = 0, sharedRequests = 0, bankConflicts = 0;
};

} // namespace tensorx::runtime::emulator

#endif // TENSORX_RUNTIME_EMULATOR_TRAFFIC_H
