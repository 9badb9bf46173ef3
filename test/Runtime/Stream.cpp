//===- Stream.cpp - A caller's own stream and graph -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Stream.h"

#include "cuda/SharedDevice.h"

using namespace tensorx;
using namespace tensorx::runtime;
using tensorx::test::Stream;

struct Stream::Driver : runtime::Driver {
  explicit Driver(const SymbolLookup &lookup) : runtime::Driver(lookup) {
#define TX_BIND(name, suffix, ...) bindRequired(name, lookup, #name suffix);
    TX_CUDA_CLIENT_FUNCTIONS(TX_BIND)
#undef TX_BIND
  }

  TX_CUDA_CLIENT_FUNCTIONS(TX_DECLARE_FUNCTION)
};

int Stream::inContext(const std::function<int()> &call) {
  driver->cuCtxPushCurrent(context);
  int result = call();
  cu::Handle popped = nullptr;
  driver->cuCtxPopCurrent(&popped);
  return result;
}

Stream::Stream(TxTarget target)
    : libraries(target == TxTargetCuda ? getSystemLibraries()
                                       : runtime::emulator::getLibraries()),
      driver(std::make_unique<Driver>(libraries.openDriver())) {
  EXPECT_EQ(driver->cuDevicePrimaryCtxRetain(&context, driver->openDevice(0)),
            0);
  EXPECT_EQ(inContext([&] {
              return driver->cuStreamCreate(&handle, cu::kStreamNonBlocking);
            }),
            0);
}

Stream::~Stream() {
  inContext([&] {
    if (graph)
      driver->cuGraphExecDestroy(graph);
    return driver->cuStreamDestroy(handle);
  });
  driver->cuDevicePrimaryCtxRelease(0);
}

TxContextOptions Stream::getOptions() const {
  TxContextOptions options = {};
  options.stream = handle;
  return options;
}

bool Stream::capture(const std::function<void()> &work) {
  constexpr int kGlobalMode = 0;
  EXPECT_EQ(inContext([&] {
              return driver->cuStreamBeginCapture(handle, kGlobalMode);
            }),
            0);
  work();
  return 0 == inContext([&] {
           cu::Handle captured = nullptr;
           if (int result = driver->cuStreamEndCapture(handle, &captured))
             return result;
           int result =
               driver->cuGraphInstantiateWithFlags(&graph, captured, 0);
           driver->cuGraphDestroy(captured);
           return result;
         });
}

uint64_t Stream::countPoolBytes() {
  uint64_t bytes = 0;
  EXPECT_EQ(inContext([&] {
              return driver->cuMemPoolGetAttribute(
                  SharedDevice::get(libraries, 0)->getPool(),
                  runtime::emulator::kPoolHeldBytes, &bytes);
            }),
            0);
  return bytes;
}

void Stream::replayOn(const Stream &other) {
  EXPECT_EQ(
      inContext([&] { return driver->cuGraphLaunch(graph, other.handle); }), 0);
}
