//===- Contexts.h - The runtime contexts of each Python thread ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_PYTHON_NATIVE_CONTEXTS_H
#define TENSORX_PYTHON_NATIVE_CONTEXTS_H

// A thread has one context for the CPU, and one for each stream that it has
// used, so that no call waits for another. All of this needs Python's lock.

#include "Arrays.h"

#include <memory>
#include <set>
#include <unistd.h>

namespace tensorx::python {

class Context {
public:
  Context(int32_t device, Stream stream);
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;
  /// Prints an error that nobody has asked for, so that it is not lost.
  ~Context();

  /// The calling thread's context for the host, or for a stream of a device.
  static std::shared_ptr<Context> get(int32_t device, Stream stream = {});
  /// Waits for the calling thread's work, and throws its first deferred error.
  static void synchronizeAll();
  /// For contexts from now on. 0 means all cores.
  static void setMaxThreads(int32_t count);

  /// Pending work and deferred errors point into the code that made them.
  void keep(const std::shared_ptr<const void> &code) { kept.insert(code); }
  /// Throws the context's error unless `status` is success.
  void check(TxStatus status) const;

  TxContext *handle = nullptr;

private:
  const pid_t process = getpid();
  int32_t device, maxThreads;
  Stream stream;
  std::set<std::shared_ptr<const void>> kept;
};

} // namespace tensorx::python

#endif // TENSORX_PYTHON_NATIVE_CONTEXTS_H
