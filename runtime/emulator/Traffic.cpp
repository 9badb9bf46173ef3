//===- Traffic.cpp - Counts what decides speed on a GPU -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "emulator/Traffic.h"

#include <algorithm>
#include <numeric>
#include <utility>

using namespace tensorx::runtime::emulator;

static constexpr uint64_t kSectorBytes = 32, kBankBytes = 4, kNumBanks = 32;

/// Visits each piece of `Bytes` that a request touches, once.
template <uint64_t Bytes, typename Visit>
static void forEachPiece(const Traffic::Access *begin,
                         const Traffic::Access *end, Visit visit) {
  // A set with open addressing. A lane touches 32 bytes at most.
  constexpr size_t kCapacity = 2 * kLanes * (32 / Bytes + 1);
  std::array<uint64_t, kCapacity> seen = {};
  for (; begin != end; ++begin) {
    for (uint64_t piece = begin->address / Bytes;
         piece * Bytes < begin->address + begin->bytes; ++piece) {
      size_t slot = (piece * 0x9e3779b97f4a7c15U >> 40) % kCapacity;
      while (seen[slot] != 0 && seen[slot] != piece + 1)
        slot = (slot + 1) % kCapacity;
      if (std::exchange(seen[slot], piece + 1) == 0)
        visit(piece);
    }
  }
}

void Traffic::countGlobal(const Access *begin, const Access *end) {
  bool isUpdate =
      (begin->flags & TxAccessRead) && (begin->flags & TxAccessWrite);
  GlobalCounts &counts = isUpdate                       ? atomics
                         : begin->flags & TxAccessWrite ? stores
                                                        : loads;
  ++counts.requests;
  forEachPiece<kSectorBytes>(begin, end, [&](uint64_t) { ++counts.sectors; });
  for (; isUpdate && begin != end; ++begin)
    mostAtomics = std::max(mostAtomics, ++atomicsByAddress[begin->address]);
}

/// A bank gives one word in each pass. Passes that the width of the request
/// would need anyway are no conflicts.
void Traffic::countShared(const Access *begin, const Access *end) {
  std::array<uint64_t, kNumBanks> words = {};
  uint64_t total = 0, passes = 0;
  forEachPiece<kBankBytes>(begin, end, [&](uint64_t word) {
    ++total;
    passes = std::max(passes, ++words[word % kNumBanks]);
  });
  ++sharedRequests;
  bankConflicts += passes - (total + kNumBanks - 1) / kNumBanks;
}

Traffic::Site &Traffic::findSite(uintptr_t name) {
  Site *&recent = recentSites[name * 0x9e3779b97f4a7c15U >> 58];
  if (!recent || recent->name != name) {
    recent = &sites[name];
    recent->name = name;
  }
  if (recent->round != round) {
    recent->round = round;
    recent->visits = {};
    recent->requests.clear();
  }
  return *recent;
}

void Traffic::settle(unsigned warp) {
  std::vector<Access> &accesses = pending[warp];
  ++round;
  ends.clear();
  for (Access &access : accesses) {
    Site &site = findSite(access.site);
    uint32_t visit = site.visits[access.lane]++;
    if (visit == site.requests.size()) {
      site.requests.push_back(ends.size());
      ends.push_back(0);
    }
    access.request = site.requests[visit];
    ++ends[access.request];
  }
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t(0));
  sorted.resize(accesses.size());
  for (const Access &access : accesses)
    sorted[ends[access.request]++] = access;
  accesses.clear();

  Access *begin = sorted.data();
  for (size_t position : ends) {
    Access *end = sorted.data() + position;
    begin->isShared ? countShared(begin, end) : countGlobal(begin, end);
    begin = end;
  }
}

std::vector<std::pair<const char *, int64_t>> Traffic::listCounts() const {
  return {{"load requests", loads.requests},
          {"load sectors", loads.sectors},
          {"store requests", stores.requests},
          {"store sectors", stores.sectors},
          {"atomic requests", atomics.requests},
          {"atomic sectors", atomics.sectors},
          {"most atomics on one address", mostAtomics},
          {"shared requests", sharedRequests},
          {"bank conflicts", bankConflicts}};
}
