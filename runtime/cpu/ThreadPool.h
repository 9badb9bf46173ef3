//===- ThreadPool.h - Threads that share a range of work ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_THREADPOOL_H
#define TENSORX_RUNTIME_CPU_THREADPOOL_H

#include <cstdint>
#include <functional>
#include <memory>

namespace tensorx::runtime {

/// Splits ranges evenly over threads, which start when work first needs them.
/// The pool goes on working in the child of a `fork`.
class ThreadPool {
public:
  /// Below this, waking a thread costs more than it saves.
  static constexpr int64_t kMinBytesPerThread = int64_t(256) * 1024;

  using Task = std::function<void(int64_t begin, int64_t end)>;

  /// 0 means one thread for each core that the process may use.
  explicit ThreadPool(int maxThreads);
  ~ThreadPool();

  /// Runs `task` over `[0, count)`, which in all touches about `bytes`. Returns
  /// the number of threads used, and rethrows a failure of any of them.
  int run(int64_t count, int64_t bytes, const Task &task);

private:
  class Crew;

  void abandonInheritedCrew();

  int maxThreads;
  std::unique_ptr<Crew> crew;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CPU_THREADPOOL_H
