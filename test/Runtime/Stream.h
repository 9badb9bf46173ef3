//===- Stream.h - A caller's own stream and graph -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_TEST_RUNTIME_STREAM_H
#define TENSORX_TEST_RUNTIME_STREAM_H

#include "Program.h"

namespace tensorx::test {

/// A stream of the first device, on the real driver or the emulator.
class Stream {
public:
  explicit Stream(TxTarget target);
  Stream(const Stream &) = delete;
  ~Stream();

  TxContextOptions getOptions() const;

  /// Runs `work` in a capture of the strictest mode, and keeps its graph.
  /// Returns whether the capture has stayed valid.
  bool capture(const std::function<void()> &work);
  void replayOn(const Stream &other);

  /// What the pool of the runtime holds on this device.
  uint64_t countPoolBytes();

  void *handle = nullptr;

private:
  struct Driver;
  /// Makes a call of the driver in the device's context.
  int inContext(const std::function<int()> &call);

  const runtime::Libraries &libraries;
  std::unique_ptr<Driver> driver;
  void *context = nullptr, *graph = nullptr;
};

} // namespace tensorx::test

#endif // TENSORX_TEST_RUNTIME_STREAM_H
