//===- LayoutTest.cpp - Overlap tests against a simulation ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "core/Layout.h"
#include "gtest/gtest.h"

#include <random>
#include <set>

using namespace tensorx::runtime;

static std::multiset<int64_t> getAddresses(const DLTensor &tensor) {
  std::multiset<int64_t> addresses;
  for (int64_t row = 0; row < tensor.shape[0]; ++row)
    for (int64_t column = 0; column < tensor.shape[1]; ++column)
      addresses.insert(reinterpret_cast<int64_t>(tensor.data) +
                       row * tensor.strides[0] + column * tensor.strides[1]);
  return addresses;
}

static bool hasRepeats(const std::multiset<int64_t> &addresses) {
  return std::set(addresses.begin(), addresses.end()).size() < addresses.size();
}

TEST(Layout, NeverMissesAnOverlap) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  auto draw = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  static char memory[256];
  int interleaved = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    int64_t shape[] = {draw(0, 3), draw(1, 4)},
            strides[] = {draw(-12, 12), draw(-4, 4)};
    DLTensor first = {memory + 128, {kDLCPU, 0}, 2, {kDLInt, 8, 1},
                      shape,        strides,     0};
    DLTensor second = first;
    second.data = memory + 128 + draw(-10, 10);
    std::multiset<int64_t> addresses = getAddresses(first);
    if (mayOverlapItself(first))
      continue;
    ASSERT_FALSE(hasRepeats(addresses));
    if (mayOverlap(first, second))
      continue;
    addresses.merge(getAddresses(second));
    ASSERT_FALSE(hasRepeats(addresses));
    Span one = getSpan(first), other = getSpan(second);
    interleaved += one.begin < other.end && other.begin < one.end;
  }
  EXPECT_GT(interleaved, 500);
}
