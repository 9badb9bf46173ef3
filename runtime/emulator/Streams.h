//===- Streams.h - Emulated streams, events and graphs --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_EMULATOR_STREAMS_H
#define TENSORX_RUNTIME_EMULATOR_STREAMS_H

#include "emulator/Codes.h"
#include "emulator/Emulator.h"

#include <deque>
#include <map>
#include <memory>
#include <optional>

namespace tensorx::runtime::emulator {

/// Work runs only when something waits for it, and no stream waits for another
/// unless it is told to. Methods that return an int return a driver's code.
class Streams {
  struct Stream;

public:
  struct Work {
    int device;
    std::function<void()> run;
  };
  using Graph = std::vector<Work>;
  /// A place in a stream, which may outlive the stream.
  struct Event {
    Stream *stream = nullptr;
    uint64_t position = 0;
    bool isCaptured = false;
  };

  explicit Streams(Counters &counters) : counters(counters) {}

  cu::Handle create();
  int destroy(cu::Handle handle);
  int enqueue(cu::Handle handle, Work work);
  int query(cu::Handle handle);
  int record(Event &event, cu::Handle handle);
  int follow(cu::Handle handle, const Event &event);

  /// These run what is pending, and return the first fault since the last time.
  int synchronize(cu::Handle handle);
  int synchronize(const Event &event);
  int synchronizeAll();
  void drainAll();

  int beginCapture(cu::Handle handle);
  int endCapture(cu::Handle handle, Graph &graph);
  int isCapturing(cu::Handle handle, int &state);
  /// Returns whether there were any.
  bool breakCaptures();
  static int &getThreadCaptureMode();
  static bool isThreadRelaxed() {
    return getThreadCaptureMode() == cu::kCaptureModeRelaxed;
  }

  /// These are for work that is running. `detail` goes into the code's text.
  int getRunningDevice() const { return runningDevice; }
  void recordFault(int code, const std::string &detail = "");
  /// That of the last fault that the calling thread was told of.
  static std::string &getThreadFaultDetail();

private:
  struct Stream {
    std::deque<Work> queue;
    uint64_t numStarted = 0;
    int fault = cu::kSuccess;
    std::string faultDetail;
    std::optional<Graph> capture;
    bool isCaptureBroken = false, isDestroyed = false;
  };

  template <typename Use>
  int with(cu::Handle handle, Use use);
  void drain(Stream &stream, uint64_t position);
  static int takeFault(Stream &stream);

  Counters &counters;
  /// Destroyed ones stay, and their handles are not used again.
  std::map<cu::Handle, Stream> streams;
  uintptr_t nextHandle = 0x100;
  Stream *running = nullptr;
  int runningDevice = 0;
};

} // namespace tensorx::runtime::emulator

#endif // TENSORX_RUNTIME_EMULATOR_STREAMS_H
