//===- Machine.cpp - The emulator's state ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "emulator/Machine.h"

#include <utility>

using namespace tensorx::runtime;
using namespace tensorx::runtime::emulator;

Machine &Machine::get() {
  // Never destroyed, since contexts may outlive the end of `main`.
  static Machine &machine = *new Machine;
  return machine;
}

std::vector<int> &Machine::getDeviceStack() {
  static thread_local std::vector<int> stack;
  return stack;
}

int emulator::enqueue(Machine &machine, cu::Handle stream,
                      std::function<void()> work) {
  return machine.streams.enqueue(
      stream, {Machine::getDeviceStack().back(), std::move(work)});
}

int emulator::createObject(cu::Handle *object) {
  return enterContext(kUnknownError, [&](Machine &machine) {
    ++machine.counters.liveObjects;
    *object = &machine;
    return cu::kSuccess;
  });
}

int emulator::destroyObject(cu::Handle) {
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  --machine.counters.liveObjects;
  return cu::kSuccess;
}

void emulator::configure(const Settings &settings) {
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  machine.settings = settings;
  machine.isConfigured = true;
  Counters before = std::exchange(machine.counters, {});
  machine.counters.liveObjects = before.liveObjects;
  machine.counters.heldBytes = before.heldBytes;
}

Counters emulator::getCounters() {
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  return machine.counters;
}

void emulator::startCountingTraffic() {
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  machine.traffic.emplace();
}

std::vector<std::pair<const char *, int64_t>> emulator::stopCountingTraffic() {
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  return std::exchange(machine.traffic, {}).value_or(Traffic()).listCounts();
}
