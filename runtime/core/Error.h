//===- Error.h - Failures inside the runtime ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_ERROR_H
#define TENSORX_RUNTIME_CORE_ERROR_H

#include "tensorx/Runtime.h"

#include <sstream>
#include <stdexcept>

namespace tensorx::runtime {

/// Thrown inside the runtime, and turned into a status at its C boundary.
class Error : public std::runtime_error {
public:
  Error(TxStatus status, const std::string &message)
      : std::runtime_error(message), status(status) {}

  TxStatus getStatus() const { return status; }

private:
  TxStatus status;
};

/// Throws an Error whose message is the concatenation of `parts`.
template <typename... Parts>
[[noreturn]] void fail(TxStatus status, const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(status, message.str());
}

/// Throws a broken constraint, with the message format of txFail.
[[noreturn]] void failConstraint(const char *message, const int64_t *numbers,
                                 int64_t count);

/// For cleaning up, where nobody could be told of a failure.
template <typename Work>
void ignoreFailure(Work work) noexcept {
  try {
    work();
  } catch (const std::exception &) {
    return;
  }
}

/// Runs `work`, and puts `location` before the message of its failure.
template <typename Work>
auto locate(const char *location, Work work) {
  try {
    return work();
  } catch (const Error &error) {
    fail(error.getStatus(), location, ": error: ", error.what());
  } catch (const std::bad_alloc &) {
    fail(TxErrorOutOfMemory, location, ": error: out of host memory");
  }
}

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_ERROR_H
