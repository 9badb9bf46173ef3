//===- Program.cpp - Compiled programs and tensors for runtime tests ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include "Compiler.h"

#include <array>
#include <numeric>

using namespace tensorx;
using namespace tensorx::test;

// A failed allocation is an error, and CUDA maps memory in ASan's gap.
// NOLINTNEXTLINE(*-reserved-identifier, *-identifier-naming)
extern "C" const char *__asan_default_options() {
  return "allocator_may_return_null=1:protect_shadow_gap=0";
}

Program::Program(const std::string &source, TxTarget target,
                 bool fullRankSolver) {
  auto [objects, error] = bundle::compile({source, "test.mlir", target,
                                           /*chip=*/"", fullRankSolver});
  if (objects)
    module = bundle::load(*objects, error);
  if (!module)
    throw std::runtime_error(error);
  function = txFindFunction(module.get(), "main");
}

Context::Context(TxTarget target, TxContextOptions options)
    : target(target), device(options.device) {
  options.abiVersion = TX_ABI_VERSION;
  options.target = target;
  EXPECT_EQ(txContextCreate(&options, &context), TxSuccess);
}

TxStatus Context::enqueue(const Program &program,
                          const std::vector<DLTensor> &arguments,
                          const std::vector<DLTensor> &results) const {
  return txCall(context, program.function, arguments.data(), results.data());
}

TxStatus Context::call(const Program &program,
                       const std::vector<DLTensor> &arguments,
                       const std::vector<DLTensor> &results) const {
  TxStatus status = enqueue(program, arguments, results);
  return status == TxSuccess ? txSynchronize(context) : status;
}

TxStatus Context::callBody(const std::function<TxStatus()> &body) const {
  static thread_local const std::function<TxStatus()> *running;
  running = &body;
  TxFunction function = {};
  function.abiVersion = TX_ABI_VERSION;
  function.target = target;
  function.shapes = [](TxContext *, const DLTensor *, int64_t *) {
    return TxSuccess;
  };
  function.run = [](TxContext *, const DLTensor *, const DLTensor *) {
    return (*running)();
  };
  TxStatus status = txCall(context, &function, nullptr, nullptr);
  return status == TxSuccess ? txSynchronize(context) : status;
}

Buffer::Buffer(const Context &context, Numbers numbers, bool isOnHost)
    : context(context), host(std::move(numbers)) {
  if (isOnHost || context.target == TxTargetCpu)
    return;
  EXPECT_EQ(txDeviceAllocate(context, host.size() * 4, &device), TxSuccess);
  EXPECT_EQ(txCopyToDevice(context, device, host.data(), host.size() * 4),
            TxSuccess);
}

Buffer::~Buffer() { EXPECT_EQ(txDeviceRelease(context, device), TxSuccess); }

DLTensor Buffer::view(Extents shape, Extents strides, int64_t offset) {
  DLTensor tensor = {};
  tensor.data = device ? device : host.data();
  tensor.byte_offset = offset * 4;
  tensor.device = {device ? kDLCUDA : kDLCPU, device ? context.device : 0};
  tensor.ndim = static_cast<int>(shape.size());
  tensor.dtype = {kDLInt, 32, 1};
  tensor.shape = kept.emplace_back(std::move(shape)).data();
  if (!strides.empty())
    tensor.strides = kept.emplace_back(std::move(strides)).data();
  return tensor;
}

Numbers Buffer::read() {
  if (device)
    EXPECT_EQ(txCopyToHost(context, host.data(), device, host.size() * 4),
              TxSuccess);
  return host;
}

Numbers test::iota(int32_t count, int32_t first) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

DLTensor test::scalar(int64_t &number) {
  return {&number, {kDLCPU, 0}, 0, {kDLInt, 64, 1}, nullptr, nullptr, 0};
}

std::string test::nameTarget(const testing::TestParamInfo<TxTarget> &target) {
  return std::array{"cpu", "cuda", "cuda_emulated"}[target.param];
}

void TargetTest::SetUp() {
  emulator::configure({});
  Context context(GetParam());
  void *nothing = nullptr;
  if (GetParam() == TxTargetCuda &&
      txDeviceAllocate(context, 0, &nothing) != TxSuccess)
    GTEST_SKIP() << context.getError();
}
