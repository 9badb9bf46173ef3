//===- Thresholds.h - The runtime's rows of the tuning table --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_THRESHOLDS_H
#define TENSORX_RUNTIME_CORE_THRESHOLDS_H

#include <array>
#include <cstdint>
#include <string_view>

namespace tensorx::runtime {

enum class Threshold : uint8_t {
#define TX_THRESHOLD(...)
#define TX_RUNTIME_THRESHOLD(id, ...) id,
#include "tensorx/Thresholds.def"
  Count
};

class Thresholds {
public:
  int64_t operator[](Threshold which) const { return values[size_t(which)]; }
  /// Ignores an unknown name, and keeps the value within its range.
  void set(std::string_view name, int64_t value);

private:
  std::array<int64_t, size_t(Threshold::Count)> values = {
#define TX_THRESHOLD(...)
#define TX_RUNTIME_THRESHOLD(id, name, unit, value, ...) value,
#include "tensorx/Thresholds.def"
  };
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_THRESHOLDS_H
