//===- Thresholds.cpp - The runtime's rows of the tuning table ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "core/Thresholds.h"

#include <algorithm>

using namespace tensorx::runtime;

void Thresholds::set(std::string_view name, int64_t value) {
#define TX_THRESHOLD(...)
#define TX_RUNTIME_THRESHOLD(id, own, unit, usual, least, greatest, ...)       \
  if (name == (own))                                                           \
    values[size_t(Threshold::id)] = std::clamp<int64_t>(value, least, greatest);
#include "tensorx/Thresholds.def"
}
