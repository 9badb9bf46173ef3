//===- Lock.h - Leaves Python's lock, and may never get it back -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_PYTHON_NATIVE_LOCK_H
#define TENSORX_PYTHON_NATIVE_LOCK_H

// At exit, Python before 3.14 ends a daemon thread that asks for the lock, by
// unwinding its stack. Destructors would then run without the lock, and the
// process would abort. Here such a thread sleeps instead, as it does in 3.14.

#include <nanobind/nanobind.h>

#include <cxxabi.h>
#include <unistd.h>

namespace tensorx::python {

template <typename Work>
auto sleepIfEnded(Work work) {
  try {
    return work();
  } catch (const abi::__forced_unwind &) {
    while (true)
      pause();
  }
}

/// Any Python code may hand the lock to another thread.
template <typename... Arguments>
nanobind::object callPython(nanobind::handle function,
                            const Arguments &...arguments) {
  return sleepIfEnded([&] { return function(arguments...); });
}

/// Lets other threads run while it lives.
class Unlocked {
public:
  Unlocked() = default;
  Unlocked(const Unlocked &) = delete;
  Unlocked &operator=(const Unlocked &) = delete;
  ~Unlocked() {
    sleepIfEnded([&] { PyEval_RestoreThread(state); });
  }

private:
  PyThreadState *state = PyEval_SaveThread();
};

/// Takes the lock back while it lives.
class Locked {
public:
  Locked() = default;
  Locked(const Locked &) = delete;
  Locked &operator=(const Locked &) = delete;
  ~Locked() { PyGILState_Release(state); }

private:
  PyGILState_STATE state = sleepIfEnded(PyGILState_Ensure);
};

} // namespace tensorx::python

#endif // TENSORX_PYTHON_NATIVE_LOCK_H
