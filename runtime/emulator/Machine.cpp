//===- Machine.cpp - The emulator's memory and streams --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "emulator/Machine.h"

#include <cstring>
#include <utility>

using namespace tensorx::runtime;
using namespace tensorx::runtime::emulator;

Machine &Machine::get() {
  static Machine machine;
  return machine;
}

std::vector<int> &Machine::getDeviceStack() {
  static thread_local std::vector<int> stack;
  return stack;
}

void *Machine::allocate(size_t bytes) {
  constexpr size_t kAlignment = 256, kMaxPoisoned = size_t(64) << 20;
  constexpr size_t kCapacity = size_t(1) << 46;
  // The untouched second half is for LAPACK, which may read past a matrix.
  auto *storage =
      static_cast<char *>(bytes < kCapacity ? std::malloc(2 * bytes) : nullptr);
  Allocation allocation = {
      {storage, std::free}, bytes, getDeviceStack().back()};
  if (!storage)
    return nullptr;
  // A result that is never written must not look like zeros.
  std::memset(storage, 0xa5, std::min(bytes, kMaxPoisoned));
  uintptr_t address = nextAddress;
  nextAddress += (bytes / kAlignment + 2) * kAlignment;
  allocations.emplace(address, std::move(allocation));
  ++counters.liveObjects;
  return reinterpret_cast<void *>(address);
}

bool Machine::release(const void *address) {
  bool existed = allocations.erase(reinterpret_cast<uintptr_t>(address)) > 0;
  counters.liveObjects -= existed;
  return existed;
}

char *Machine::translate(const void *pointer, size_t bytes) {
  auto address = reinterpret_cast<uintptr_t>(pointer);
  if (auto next = allocations.upper_bound(address);
      next != allocations.begin()) {
    auto &[base, allocation] = *std::prev(next);
    if (bytes <= allocation.bytes &&
        address - base <= allocation.bytes - bytes &&
        allocation.device == getDeviceStack().back())
      return allocation.storage.get() + (address - base);
  }
  recordFault(kIllegalAddress);
  return nullptr;
}

void Machine::recordFault(int code) { faults.try_emplace(runningStream, code); }

void *Machine::getNowhere() {
  alignas(16) static char nowhere[64];
  return nowhere;
}

void Machine::enqueue(cu::Handle stream, Work work) {
  Work onDevice = [device = getDeviceStack().back(), work = std::move(work)] {
    getDeviceStack().push_back(device);
    work();
    getDeviceStack().pop_back();
  };
  if (auto capture = captures.find(stream); capture != captures.end())
    return capture->second.push_back(std::move(onDevice));
  constexpr size_t kQueueDepth = 256;
  std::vector<Work> &queue = streams[stream];
  queue.push_back(std::move(onDevice));
  if (queue.size() == kQueueDepth)
    drain(stream);
}

void Machine::drain(cu::Handle stream) {
  runningStream = stream;
  for (const Work &work : std::exchange(streams[stream], {}))
    work();
}

void Machine::drainAll() {
  for (auto &[stream, queue] : streams)
    drain(stream);
}

int Machine::synchronize(cu::Handle stream) {
  drain(stream);
  auto fault = faults.extract(stream);
  return fault ? fault.mapped() : cu::kSuccess;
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
  int64_t liveObjects = std::exchange(machine.counters, {}).liveObjects;
  machine.counters.liveObjects = liveObjects;
}

Counters emulator::getCounters() {
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  return machine.counters;
}

void emulator::beginCapture(cu::Handle stream) {
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  machine.captures[stream].clear();
}

std::function<void()> emulator::endCapture(cu::Handle stream) {
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  return [&machine, stream,
          graph = std::move(machine.captures.extract(stream).mapped())] {
    std::scoped_lock replayLock(machine.mutex);
    Machine::getDeviceStack().push_back(0);
    for (const Machine::Work &work : graph)
      machine.enqueue(stream, work);
    Machine::getDeviceStack().pop_back();
  };
}
