//===- Error.cpp - Failures inside the runtime ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "core/Error.h"

#include <charconv>
#include <string_view>

void tensorx::runtime::failConstraint(const char *message,
                                      const int64_t *numbers, int64_t count) {
  std::string text;
  for (std::string_view rest = message; !rest.empty();) {
    if (rest.substr(0, 2) == "{{") {
      rest.remove_prefix(1);
    } else if (rest.front() == '{') {
      const char *end = rest.data() + rest.size();
      uint32_t slot = 0;
      auto [after, problem] = std::from_chars(rest.data() + 1, end, slot);
      bool isUnsigned = rest.substr(after - rest.data(), 2) == ":u";
      after += isUnsigned ? 2 : 0;
      if (problem == std::errc() && after != end && *after == '}' &&
          slot < count) {
        text += isUnsigned ? std::to_string(uint64_t(numbers[slot]))
                           : std::to_string(numbers[slot]);
        rest.remove_prefix(after + 1 - rest.data());
        continue;
      }
    }
    text += rest.front();
    rest.remove_prefix(1);
  }
  throw Error(TxErrorConstraint, text);
}
