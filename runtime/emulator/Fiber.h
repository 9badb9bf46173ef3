//===- Fiber.h - A stack for a kernel's thread ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_EMULATOR_FIBER_H
#define TENSORX_RUNTIME_EMULATOR_FIBER_H

namespace tensorx::runtime::emulator {

/// Switching needs the machine's lock, and makes no system call.
class Fiber {
public:
  /// A stack of its own, which runs `work` over and over.
  static Fiber &create(void (*work)());
  /// The stack of the host's thread that is running a kernel.
  static Fiber &getHome();

  /// Returns when the calling fiber is entered again.
  void enter();

private:
  struct State;

  Fiber();

  /// Never destroyed: that would unwind through compiled kernels.
  State *state;
};

} // namespace tensorx::runtime::emulator

#endif // TENSORX_RUNTIME_EMULATOR_FIBER_H
