//===- Error.h - The failure that Python sees as tensorx.Error ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_PYTHON_NATIVE_ERROR_H
#define TENSORX_PYTHON_NATIVE_ERROR_H

#include "llvm/ADT/Twine.h"

#include <stdexcept>

namespace tensorx::python {

class Error : public std::runtime_error {
public:
  explicit Error(const llvm::Twine &message)
      : std::runtime_error(message.str()) {}
};

} // namespace tensorx::python

#endif // TENSORX_PYTHON_NATIVE_ERROR_H
