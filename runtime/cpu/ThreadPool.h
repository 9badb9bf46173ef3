//===- ThreadPool.h - The threads of a context ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CPU_THREADPOOL_H
#define TENSORX_RUNTIME_CPU_THREADPOOL_H

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tensorx::runtime {

/// Splits ranges evenly over threads, which start when work first needs them.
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
  /// Returns how many threads there are: fewer if the system refuses more.
  int grow(int wanted);
  void serve(int self, uint64_t seenRound);
  void runShare(int self) noexcept;

  int maxThreads;
  std::vector<std::thread> workers;
  std::mutex mutex;
  std::condition_variable started, finished;

  const Task *task = nullptr;
  int64_t count = 0;
  int numShares = 0, numPending = 0;
  uint64_t round = 0;
  bool isStopping = false;
  std::exception_ptr failure;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CPU_THREADPOOL_H
