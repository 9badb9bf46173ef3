//===- Block.cpp - Runs the threads of one block --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "emulator/Block.h"

#include "emulator/Machine.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <ucontext.h>

using namespace tensorx::runtime;
using namespace tensorx::runtime::emulator;

static constexpr unsigned kWarpSize = 32;
static constexpr size_t kStackBytes = size_t(128) << 10;

/// Visits `[0, count)` in an order that depends on `seed`.
template <typename Visit>
static void visitShuffled(uint64_t count, uint64_t seed, Visit visit) {
  uint64_t step = (seed * 2654435761U + count * 5 / 8) % count;
  while (std::gcd(step, count) != 1)
    ++step;
  for (uint64_t visited = 0, at = seed % count; visited < count; ++visited) {
    at = (at + step) % count;
    visit(static_cast<unsigned>(at));
  }
}

namespace {
struct Fiber {
  ucontext_t context;
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
};

class Block {
public:
  enum class State : uint8_t { New, Ready, AtBarrier, AtExchange, Done };

  Block(const Grid &grid, const void *table)
      : grid(grid), table(table), threads(grid.numThreads),
        offered(grid.numThreads + kWarpSize), published(offered.size()) {}

  void run(unsigned number, uint64_t seed) {
    block = number;
    // Shared memory does not start as zeros.
    shared.assign(grid.sharedBytes / sizeof(Chunk) + 1, {~0xa5ULL, ~0xa5ULL});
    std::fill(threads.begin(), threads.end(), Thread());
    visitShuffled(grid.numThreads, seed,
                  [&](unsigned thread) { unstarted.push_back(thread); });
    for (size_t used = 0; !unstarted.empty(); ++used)
      start(used);
    while (release())
      visitShuffled(grid.numThreads, ++seed, [&](unsigned thread) {
        if (threads[thread].state == State::Ready)
          resume(thread);
      });
  }

  void wait(State state) {
    threads[current].state = state;
    swapcontext(&threads[current].fiber->context, &scheduler);
  }

  const uint64_t *exchange(uint64_t word) {
    offered[current] = word;
    wait(State::AtExchange);
    return &published[current / kWarpSize * kWarpSize];
  }

  int32_t readRegister(int32_t which) const {
    std::array registers = {current, block, grid.numThreads, grid.numBlocks};
    return static_cast<int32_t>(registers[which]);
  }

  char *findShared(uint64_t offset, uint64_t bytes) {
    if (bytes > grid.sharedBytes || offset > grid.sharedBytes - bytes)
      return nullptr;
    return reinterpret_cast<char *>(shared.data()) + offset;
  }

  static inline Block *running = nullptr;

private:
  struct Thread {
    State state = State::New;
    Fiber *fiber = nullptr;
  };
  struct alignas(16) Chunk {
    uint64_t low, high;
  };

  /// A fiber goes on to the next thread until one waits, so a kernel that never
  /// waits needs only one.
  static void runThreads() {
    Block &self = *running;
    Fiber *fiber = self.starting;
    while (!self.unstarted.empty()) {
      unsigned thread = self.current = self.unstarted.back();
      self.unstarted.pop_back();
      self.threads[thread].fiber = fiber;
      self.grid.kernel.run(self.table);
      self.threads[thread].state = State::Done;
    }
  }

  void start(size_t number) {
    static std::vector<std::unique_ptr<Fiber>> fibers;
    if (number == fibers.size())
      fibers.push_back(std::make_unique<Fiber>());
    starting = fibers[number].get();
    ucontext_t &context = starting->context;
    getcontext(&context);
    context.uc_stack.ss_sp = starting->stack.get();
    context.uc_stack.ss_size = kStackBytes;
    context.uc_link = &scheduler;
    makecontext(&context, runThreads, 0);
    swapcontext(&scheduler, &context);
  }

  void resume(unsigned thread) {
    current = thread;
    swapcontext(&scheduler, &threads[thread].fiber->context);
  }

  /// Frees the threads of a range if all that are alive wait in `state`.
  bool release(unsigned begin, unsigned end, State state) {
    auto first = threads.begin() + begin, last = threads.begin() + end;
    auto count = [&](State wanted) {
      return std::count_if(first, last, [&](const Thread &thread) {
        return thread.state == wanted;
      });
    };
    auto waiting = count(state);
    if (waiting == 0 || waiting + count(State::Done) != last - first)
      return false;
    for (; first != last; ++first)
      if (first->state == state)
        first->state = State::Ready;
    return true;
  }

  /// Returns whether any thread can go on.
  bool release() {
    bool isFreed = release(0, grid.numThreads, State::AtBarrier);
    for (unsigned lane = 0; lane < grid.numThreads; lane += kWarpSize) {
      if (!release(lane, std::min(lane + kWarpSize, grid.numThreads),
                   State::AtExchange))
        continue;
      std::copy_n(&offered[lane], kWarpSize, &published[lane]);
      isFreed = true;
    }
    if (!isFreed &&
        std::any_of(threads.begin(), threads.end(), [](const Thread &thread) {
          return thread.state != State::Done;
        }))
      Machine::get().recordFault(kDeadlock);
    return isFreed;
  }

  const Grid &grid;
  const void *table;
  unsigned block = 0, current = 0;
  std::vector<Thread> threads;
  std::vector<unsigned> unstarted;
  std::vector<uint64_t> offered, published;
  std::vector<Chunk> shared;
  Fiber *starting = nullptr;
  ucontext_t scheduler = {};
};
} // namespace

void emulator::runGrid(const Grid &grid, const void *table, uint64_t seed) {
  Block block(grid, table);
  Block::running = &block;
  visitShuffled(grid.numBlocks, seed,
                [&](unsigned number) { block.run(number, seed + number); });
  Block::running = nullptr;
}

const uint64_t *emulator::exchangeInWarp(uint64_t word) {
  return Block::running->exchange(word);
}

int32_t txEmulatorRegister(int32_t which) {
  return Block::running->readRegister(which);
}

void txEmulatorBarrier() { Block::running->wait(Block::State::AtBarrier); }

void *txEmulatorShared(uint64_t offset, int64_t bytes, int64_t alignment) {
  char *memory = Block::running->findShared(offset, bytes);
  if (memory && offset % alignment == 0)
    return memory;
  Machine::get().recordFault(memory ? kMisalignedAddress : kIllegalAddress);
  return Machine::getNowhere();
}
