//===- Emulator.h - A CUDA driver and cuSOLVER on the host ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_EMULATOR_EMULATOR_H
#define TENSORX_RUNTIME_EMULATOR_EMULATOR_H

// The emulator stands in for what lies below the runtime. Like a driver, it is
// one per process. It has two devices, defers work until a synchronization, and
// refuses what hardware would: empty or oversized launches, misaligned accesses
// and accesses outside an allocation. Its device addresses are not valid on the
// host. It proves indexing and plumbing, not speed or freedom from races.

#include "cuda/Driver.h"

#include <functional>

namespace tensorx::runtime::emulator {

const Libraries &getLibraries();

/// What tests can change. Contexts read the first four when they first need
/// them.
struct Settings {
  bool hasPoolFunctions = true;
  bool supportsPools = true;
  /// What a block can have once its kernel has asked for it: that of `sm_75`.
  int sharedBytes = 64 * 1024;
  int numProcessors = 16;
  bool jacobiConverges = true;
  /// The `info` of the solvers that take one matrix, if not 0.
  int solverInfo = 0;
  /// Fails the call with this number, counted from 1 at `configure`.
  int64_t failingCall = 0;
};

struct Counters {
  int64_t calls = 0;
  /// Allocations that were not served by a pool.
  int64_t allocations = 0;
  int64_t poolAllocations = 0;
  int64_t synchronizations = 0;
  /// Allocations, modules, pools, contexts and solver objects that exist now.
  int64_t liveObjects = 0;
};

/// Also restarts the counters, except for `liveObjects`.
void configure(const Settings &settings);
Counters getCounters();

/// Any address serves as a stream. While `stream` is captured, calls that a
/// CUDA graph cannot hold fail. The end of a capture gives a function that
/// replays it.
void beginCapture(cu::Handle stream);
std::function<void()> endCapture(cu::Handle stream);

} // namespace tensorx::runtime::emulator

#endif // TENSORX_RUNTIME_EMULATOR_EMULATOR_H
