//===- ThreadPool.cpp - The threads of a context --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/ThreadPool.h"

#include <algorithm>
#include <sched.h>
#include <system_error>
#include <utility>

using namespace tensorx::runtime;

static int countUsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : 1;
}

ThreadPool::ThreadPool(int maxThreads)
    : maxThreads(maxThreads > 0 ? maxThreads : countUsableCores()) {}

ThreadPool::~ThreadPool() {
  {
    std::scoped_lock lock(mutex);
    isStopping = true;
  }
  started.notify_all();
  for (std::thread &worker : workers)
    worker.join();
}

int ThreadPool::grow(int wanted) {
  for (int self = static_cast<int>(workers.size()) + 1; self < wanted; ++self) {
    try {
      workers.emplace_back(&ThreadPool::serve, this, self, round);
    } catch (const std::system_error &) {
      return self;
    }
  }
  return wanted;
}

void ThreadPool::runShare(int self) noexcept {
  auto getBegin = [&](int64_t share) {
    return count / numShares * share + std::min(share, count % numShares);
  };
  try {
    (*task)(getBegin(self), getBegin(self + 1));
  } catch (...) {
    std::scoped_lock lock(mutex);
    failure = std::current_exception();
  }
}

void ThreadPool::serve(int self, uint64_t seenRound) {
  std::unique_lock lock(mutex);
  while (true) {
    started.wait(lock, [&] { return isStopping || round != seenRound; });
    if (isStopping)
      return;
    seenRound = round;
    if (self >= numShares)
      continue;
    lock.unlock();
    runShare(self);
    lock.lock();
    if (--numPending == 0)
      finished.notify_one();
  }
}

int ThreadPool::run(int64_t total, int64_t bytes, const Task &work) {
  int threads = grow(static_cast<int>(
      std::min<int64_t>({maxThreads, total, bytes / kMinBytesPerThread})));
  if (threads <= 1) {
    work(0, total);
    return 1;
  }
  std::unique_lock lock(mutex);
  task = &work;
  count = total;
  numShares = threads;
  numPending = threads - 1;
  ++round;
  lock.unlock();
  started.notify_all();
  runShare(0);
  lock.lock();
  finished.wait(lock, [&] { return numPending == 0; });
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
  return threads;
}
