//===- Streams.cpp - Emulated streams, events and graphs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "emulator/Streams.h"

#include <utility>

using namespace tensorx::runtime;
using namespace tensorx::runtime::emulator;

static constexpr uint64_t kEnd = UINT64_MAX;

template <typename Use>
int Streams::with(cu::Handle handle, Use use) {
  Stream &stream = streams[cu::isLegacyStream(handle) ? nullptr : handle];
  counters.staleStreams += stream.isDestroyed;
  return stream.isDestroyed ? kInvalidHandle : use(stream);
}

cu::Handle Streams::create() {
  ++counters.liveObjects;
  return reinterpret_cast<cu::Handle>(nextHandle++);
}

int Streams::destroy(cu::Handle handle) {
  return with(handle, [&](Stream &stream) {
    --counters.liveObjects;
    stream.isDestroyed = true;
    return cu::kSuccess;
  });
}

int Streams::enqueue(cu::Handle handle, Work work) {
  constexpr size_t kQueueDepth = 256;
  return with(handle, [&](Stream &stream) {
    if (stream.capture) {
      stream.capture->push_back(std::move(work));
      return stream.isCaptureBroken ? kCaptureInvalidated : cu::kSuccess;
    }
    stream.queue.push_back(std::move(work));
    if (stream.queue.size() == kQueueDepth)
      drain(stream, kEnd);
    return cu::kSuccess;
  });
}

int Streams::query(cu::Handle handle) {
  return with(handle, [](Stream &stream) {
    return stream.queue.empty() ? cu::kSuccess : kNotReady;
  });
}

int Streams::record(Event &event, cu::Handle handle) {
  return with(handle, [&](Stream &stream) {
    event = {&stream, stream.numStarted + stream.queue.size(),
             stream.capture.has_value()};
    return cu::kSuccess;
  });
}

int Streams::follow(cu::Handle handle, const Event &event) {
  return with(handle, [&](Stream &stream) {
    // A graph may not depend on outside work, and forks are not emulated.
    if (event.isCaptured || stream.capture) {
      breakCaptures();
      return kCaptureUnsupported;
    }
    if (!event.stream)
      return cu::kSuccess;
    return enqueue(
        handle, {0, [this, event] { drain(*event.stream, event.position); }});
  });
}

void Streams::drain(Stream &stream, uint64_t position) {
  Stream *outer = running;
  while (!stream.queue.empty() && stream.numStarted < position) {
    Work work = std::move(stream.queue.front());
    stream.queue.pop_front();
    ++stream.numStarted;
    running = &stream;
    runningDevice = work.device;
    work.run();
  }
  running = outer;
}

void Streams::drainAll() {
  for (auto &[handle, stream] : streams)
    drain(stream, kEnd);
}

int Streams::takeFault(Stream &stream) {
  if (stream.fault != cu::kSuccess)
    getThreadFaultDetail() = std::move(stream.faultDetail);
  return std::exchange(stream.fault, cu::kSuccess);
}

int Streams::synchronize(cu::Handle handle) {
  return with(handle, [&](Stream &stream) {
    return synchronize(Event{&stream, kEnd, stream.capture.has_value()});
  });
}

int Streams::synchronize(const Event &event) {
  ++counters.synchronizations;
  if (!event.stream)
    return cu::kSuccess;
  if (event.isCaptured) {
    event.stream->isCaptureBroken = true;
    return kCaptureUnsupported;
  }
  drain(*event.stream, event.position);
  return takeFault(*event.stream);
}

int Streams::synchronizeAll() {
  ++counters.synchronizations;
  if (breakCaptures())
    return kCaptureUnsupported;
  drainAll();
  for (auto &[handle, stream] : streams)
    if (int fault = takeFault(stream))
      return fault;
  return cu::kSuccess;
}

int Streams::beginCapture(cu::Handle handle) {
  return with(handle, [&](Stream &stream) {
    if (cu::isLegacyStream(handle) || stream.capture)
      return kCaptureUnsupported;
    stream.capture.emplace();
    stream.isCaptureBroken = false;
    return cu::kSuccess;
  });
}

int Streams::endCapture(cu::Handle handle, Graph &graph) {
  return with(handle, [&](Stream &stream) {
    if (!stream.capture)
      return kInvalidValue;
    graph = *std::exchange(stream.capture, {});
    return stream.isCaptureBroken ? kCaptureInvalidated : cu::kSuccess;
  });
}

int Streams::isCapturing(cu::Handle handle, int &state) {
  return with(handle, [&](Stream &stream) {
    state = stream.capture ? 1 + stream.isCaptureBroken : 0;
    return cu::kSuccess;
  });
}

bool Streams::breakCaptures() {
  bool hasAny = false;
  for (auto &[handle, stream] : streams)
    if (stream.capture)
      hasAny = stream.isCaptureBroken = true;
  return hasAny;
}

int &Streams::getThreadCaptureMode() {
  static thread_local int mode = 0;
  return mode;
}

void Streams::recordFault(int code, const std::string &detail) {
  if (running->fault != cu::kSuccess)
    return;
  running->fault = code;
  running->faultDetail = detail;
}

std::string &Streams::getThreadFaultDetail() {
  static thread_local std::string detail;
  return detail;
}
