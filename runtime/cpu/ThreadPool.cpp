//===- ThreadPool.cpp - Threads that share a range of work ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/ThreadPool.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <sched.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <utility>
#include <vector>

using namespace tensorx::runtime;

/// The workers of one process.
class ThreadPool::Crew {
public:
  ~Crew() {
    {
      std::scoped_lock lock(mutex);
      isStopping = true;
    }
    started.notify_all();
    for (std::thread &worker : workers)
      worker.join();
  }

  int run(int wanted, int64_t total, const Task &work) {
    int threads = grow(wanted);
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

  const pid_t process = getpid();

private:
  /// Returns how many threads there are: fewer if the system refuses more.
  int grow(int wanted) {
    for (int self = static_cast<int>(workers.size()) + 1; self < wanted;
         ++self) {
      try {
        workers.emplace_back(&Crew::serve, this, self, round);
      } catch (const std::system_error &) {
        return self;
      }
    }
    return wanted;
  }

  void runShare(int self) noexcept {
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

  void serve(int self, uint64_t seenRound) {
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

static int countUsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : 1;
}

ThreadPool::ThreadPool(int maxThreads)
    : maxThreads(maxThreads > 0 ? maxThreads : countUsableCores()) {}

ThreadPool::~ThreadPool() { abandonInheritedCrew(); }

/// A fork copies no threads, so they can be neither woken nor joined.
void ThreadPool::abandonInheritedCrew() {
  if (crew && crew->process != getpid())
    std::ignore = crew.release();
}

int ThreadPool::run(int64_t count, int64_t bytes, const Task &task) {
  int wanted = static_cast<int>(
      std::min<int64_t>({maxThreads, count, bytes / kMinBytesPerThread}));
  if (wanted <= 1) {
    task(0, count);
    return 1;
  }
  abandonInheritedCrew();
  if (!crew)
    crew = std::make_unique<Crew>();
  return crew->run(wanted, count, task);
}
