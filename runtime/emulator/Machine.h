//===- Machine.h - The emulator's memory and streams ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_EMULATOR_MACHINE_H
#define TENSORX_RUNTIME_EMULATOR_MACHINE_H

#include "emulator/Emulator.h"

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace tensorx::runtime::emulator {

/// Codes of the CUDA driver.
inline constexpr int kInvalidValue = 1, kInvalidDevice = 101,
                     kInvalidContext = 201, kNotFound = 500,
                     kIllegalAddress = 700, kDeadlock = 702,
                     kMisalignedAddress = 716, kCaptureUnsupported = 900,
                     kUnknownError = 999;

/// All members need `mutex`, which kernels hold while they run.
class Machine {
public:
  using Work = std::function<void()>;

  static Machine &get();

  /// Gives null when the host has no memory left.
  void *allocate(size_t bytes);
  bool release(const void *address);

  /// The host memory behind device addresses of the current device. Records a
  /// fault and gives null if they are not all inside one allocation.
  char *translate(const void *address, size_t bytes);
  void recordFault(int code);
  /// Where a kernel goes on harmlessly after a fault, which the next
  /// synchronization reports.
  static void *getNowhere();

  /// Work runs on the device that was current when it was enqueued.
  void enqueue(cu::Handle stream, Work work);
  /// Runs what is pending, and returns the first fault since the last time.
  int synchronize(cu::Handle stream);
  void drainAll();
  bool isCapturing() const { return !captures.empty(); }

  /// The calling thread's stack of current devices.
  static std::vector<int> &getDeviceStack();

  std::mutex mutex;
  Settings settings;
  Counters counters;
  std::map<cu::Handle, std::vector<Work>> captures;
  /// The shared memory that kernels have asked for.
  std::map<cu::Handle, unsigned> sharedLimits;

private:
  struct Allocation {
    std::unique_ptr<char, decltype(&std::free)> storage;
    size_t bytes;
    int device;
  };
  using Allocations = std::map<uintptr_t, Allocation>;

  void drain(cu::Handle stream);

  Allocations allocations;
  /// Not canonical, so the host faults on it. Addresses are never reused.
  uintptr_t nextAddress = uintptr_t(1) << 62;
  std::map<cu::Handle, std::vector<Work>> streams;
  cu::Handle runningStream = nullptr;
  std::map<cu::Handle, int> faults;
};

/// Runs one emulated entry point: takes the lock, counts the call, and fails it
/// with `injected` if a test asked for that.
template <typename Body>
int enter(int injected, Body body) {
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  if (++machine.counters.calls == machine.settings.failingCall)
    return injected;
  return body(machine);
}

/// Like `enter`, for an entry point that needs a current context.
template <typename Body>
int enterContext(int injected, Body body) {
  return enter(injected, [&](Machine &machine) -> int {
    return Machine::getDeviceStack().empty() ? kInvalidContext : body(machine);
  });
}

/// A handle to an object that has no state but is checked for leaks.
int createObject(cu::Handle *object);
int destroyObject(cu::Handle object);

int launchKernel(cu::Handle function, unsigned gridX, unsigned gridY,
                 unsigned gridZ, unsigned blockX, unsigned blockY,
                 unsigned blockZ, unsigned sharedBytes, cu::Handle stream,
                 void **parameters, void **extra);

SymbolLookup openDriver();
SymbolLookup openSolver();

} // namespace tensorx::runtime::emulator

#endif // TENSORX_RUNTIME_EMULATOR_MACHINE_H
