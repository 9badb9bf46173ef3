//===- EmulatorTest.cpp - The emulator refuses what hardware would --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"
#include "core/Context.h"

using namespace tensorx::test;
using namespace tensorx::runtime;
using testing::HasSubstr;

namespace {
struct Access {
  uint64_t address;
  int64_t bytes;
};
} // namespace

static Numbers order;

/// Returns the error of one launch, or nothing.
static std::string launch(const Context &context,
                          const TxEmulatedKernel *kernels, const Launch &shape,
                          const void *table) {
  order.clear();
  try {
    Device &device = static_cast<TxContext *>(context)->getDevice();
    Device::Scope scope(device);
    device.launch({0, 0, kernels}, kernels->name, shape, table);
    device.reportKernelStatus();
    return "";
  } catch (const Error &error) {
    return error.what();
  }
}

static std::string launch(const Context &context, Access access, int64_t blocks,
                          int64_t threads) {
  static const TxEmulatedKernel kernels[] = {
      {"touch",
       [](const void *table) {
         auto [address, bytes] = *static_cast<const Access *>(table);
         txEmulatorAccess(address, bytes, bytes);
         order.push_back(txEmulatorRegister(TxRegisterBlock) *
                             txEmulatorRegister(TxRegisterBlockSize) +
                         txEmulatorRegister(TxRegisterThread));
       },
       sizeof(Access)},
      {}};
  return launch(context, kernels, {blocks, threads}, &access);
}

namespace {
enum class Mistake : uint8_t { None, NoBarrier, DivergentBarrier };
} // namespace

/// Each thread reads what its neighbor in the other warp wrote.
static std::string rotate(Mistake mistake, int64_t sharedBytes) {
  static const TxEmulatedKernel kernels[] = {
      {"rotate",
       [](const void *table) {
         auto chosen = *static_cast<const Mistake *>(table);
         Shared<int32_t> words = {0};
         words[getThread()] = getThread();
         if (chosen == Mistake::DivergentBarrier && getThread() == 0)
           syncWarp();
         if (chosen != Mistake::NoBarrier)
           syncBlock();
         int32_t seen = words[(getThread() + 32) % 64];
         order.push_back(chosen == Mistake::None
                             ? readLane(seen, 31 - getThread() % 32)
                             : seen);
       },
       sizeof(Mistake)},
      {}};
  std::string error = launch(Context(TxTargetCudaEmulated), kernels,
                             {1, 64, sharedBytes}, &mistake);
  std::sort(order.begin(), order.end());
  return error;
}

TEST(Emulator, RunsBarriersAndShowsTheirMistakes) {
  emulator::configure({});
  EXPECT_EQ(rotate(Mistake::None, 256), "");
  EXPECT_EQ(order, iota(64));
  EXPECT_EQ(rotate(Mistake::NoBarrier, 256), "");
  EXPECT_NE(order, iota(64));
  EXPECT_THAT(rotate(Mistake::DivergentBarrier, 256),
              HasSubstr("wait for each other"));
  EXPECT_THAT(rotate(Mistake::None, 255), HasSubstr("outside"));
}

TEST(Emulator, RefusesBadLaunchesAndAccesses) {
  emulator::configure({});
  TxContextOptions options = {};
  options.device = 1;
  Context context(TxTargetCudaEmulated), other(TxTargetCudaEmulated, options);
  Buffer buffer(context, Numbers(6));
  auto address = reinterpret_cast<uint64_t>(buffer.view({}).data);
  EXPECT_THAT(launch(context, {address, 4}, 0, 32),
              HasSubstr("invalid argument"));
  EXPECT_THAT(launch(context, {address, 4}, 1, 1025),
              HasSubstr("invalid argument"));
  EXPECT_THAT(launch(context, {address + 8, 16}, 1, 1),
              HasSubstr("misaligned"));
  EXPECT_THAT(launch(context, {address + 16, 16}, 1, 1),
              HasSubstr("outside every allocation"));
  EXPECT_THAT(launch(context, {reinterpret_cast<uint64_t>(&address), 8}, 1, 1),
              HasSubstr("outside"));
  EXPECT_THAT(launch(other, {address, 4}, 1, 1), HasSubstr("outside"));

  EXPECT_EQ(launch(context, {address, 16}, 6, 10), "");
  EXPECT_NE(order, iota(60));
  std::sort(order.begin(), order.end());
  EXPECT_EQ(order, iota(60));
}
