//===- Fiber.cpp - A stack for a kernel's thread --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// This file is built without sanitizers, whose records of the call stack do not
// survive a switch.

#include "emulator/Fiber.h"

#include <boost/context/fiber.hpp>

using namespace tensorx::runtime::emulator;
namespace context = boost::context;

struct Fiber::State {
  context::fiber suspended;

  static inline State *running = nullptr, *previous = nullptr;
};

namespace {
struct StackAllocator {
  static context::stack_context allocate() {
    constexpr size_t kBytes = size_t(128) << 10;
    // Stacks that end at equal offsets would all share a few cache sets.
    static size_t count = 0;
    context::stack_context stack;
    stack.size = kBytes + count++ % 256 * 256;
    char *bottom = new char[stack.size];
    stack.sp = bottom + stack.size;
    return stack;
  }
  static void deallocate(context::stack_context &) {}
};
} // namespace

Fiber::Fiber() : state(new State) {}

Fiber &Fiber::create(void (*work)()) {
  Fiber &fiber = *new Fiber;
  fiber.state->suspended = {std::allocator_arg, StackAllocator(),
                            [work](context::fiber &&from) -> context::fiber {
                              State::previous->suspended = std::move(from);
                              while (true)
                                work();
                            }};
  return fiber;
}

Fiber &Fiber::getHome() {
  static Fiber home;
  return home;
}

void Fiber::enter() {
  State::previous = State::running ? State::running : getHome().state;
  State::running = state;
  context::fiber from = std::move(state->suspended).resume();
  State::previous->suspended = std::move(from);
}
