//===- Program.h - Compiled programs and tensors for runtime tests --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_TEST_RUNTIME_PROGRAM_H
#define TENSORX_TEST_RUNTIME_PROGRAM_H

#include "emulator/Emulator.h"
#include "gmock/gmock.h"

#include <memory>
#include <string>
#include <vector>

namespace tensorx::test {

namespace emulator = runtime::emulator;
using Numbers = std::vector<int32_t>;
using Extents = std::vector<int64_t>;

/// The function @main of `source`, compiled.
class Program {
public:
  Program(const std::string &source, TxTarget target,
          bool fullRankSolver = false);

  const TxFunction *function = nullptr;

private:
  std::shared_ptr<const TxModule> module;
};

class Context {
public:
  explicit Context(TxTarget target, TxContextOptions options = {});
  Context(const Context &) = delete;
  ~Context() { txContextDestroy(context); }

  operator TxContext *() const { return context; }
  std::string getError() const { return txContextError(context); }

  TxStatus enqueue(const Program &program,
                   const std::vector<DLTensor> &arguments,
                   const std::vector<DLTensor> &results) const;
  /// Runs `body` as if it were compiled code, and synchronizes.
  TxStatus callBody(const std::function<TxStatus()> &body) const;
  /// Also synchronizes.
  TxStatus call(const Program &program, const std::vector<DLTensor> &arguments,
                const std::vector<DLTensor> &results) const;

  const TxTarget target;
  const int32_t device;

private:
  TxContext *context = nullptr;
};

/// 32-bit integers, on the host or on the context's target.
class Buffer {
public:
  Buffer(const Context &context, Numbers numbers, bool isOnHost = false);
  Buffer(const Buffer &) = delete;
  ~Buffer();

  /// The view lives as long as the buffer. No strides means contiguous.
  DLTensor view(Extents shape, Extents strides = {}, int64_t offset = 0);
  Numbers read();

private:
  const Context &context;
  Numbers host;
  void *device = nullptr;
  std::vector<Extents> kept;
};

Numbers iota(int32_t count, int32_t first = 0);
/// An `index` argument.
DLTensor scalar(int64_t &number);

std::string nameTarget(const testing::TestParamInfo<TxTarget> &target);

/// Runs a test on each target, and on a real GPU if there is one.
class TargetTest : public testing::TestWithParam<TxTarget> {
protected:
  void SetUp() override;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name.
#define TX_TEST_ON(Suite, ...)                                                 \
  using Suite = tensorx::test::TargetTest;                                     \
  INSTANTIATE_TEST_SUITE_P(Targets, Suite, testing::Values(__VA_ARGS__),       \
                           tensorx::test::nameTarget)
#define TX_TEST_ON_EACH_GPU(Suite)                                             \
  TX_TEST_ON(Suite, TxTargetCudaEmulated, TxTargetCuda)
#define TX_TEST_ON_EACH_TARGET(Suite)                                          \
  TX_TEST_ON(Suite, TxTargetCpu, TxTargetCudaEmulated, TxTargetCuda)
// NOLINTEND(bugprone-macro-parentheses)

} // namespace tensorx::test

#endif // TENSORX_TEST_RUNTIME_PROGRAM_H
