//===- Driver.cpp - The part of the CUDA driver API in use ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Driver.h"

#include "cuda/SolverLibrary.h"

using namespace tensorx;
using namespace tensorx::runtime;

Driver::Driver(const SymbolLookup &lookup) {
#define TX_BIND(name, suffix, ...) bindRequired(name, lookup, #name suffix);
  TX_CUDA_REQUIRED_FUNCTIONS(TX_BIND)
#undef TX_BIND
#define TX_BIND(name, suffix, ...)                                             \
  bindOptional(name, lookup, #name suffix);                                    \
  hasPoolFunctions &= (name) != nullptr;
  TX_CUDA_POOL_FUNCTIONS(TX_BIND)
#undef TX_BIND
}

void Driver::check(int result, const char *action, const char *log) const {
  if (result == cu::kSuccess)
    return;
  const char *text = nullptr;
  cuGetErrorString(result, &text);
  fail(result == cu::kErrorOutOfMemory ? TxErrorOutOfMemory : TxErrorBackend,
       "the CUDA driver failed to ", action, ": ", text ? text : "unknown",
       " (code ", result, ")", *log ? "\n" : "", log);
}

void Driver::checkAllocation(int result, size_t bytes) const {
  if (result == cu::kErrorOutOfMemory)
    fail(TxErrorOutOfMemory, "out of device memory for ", bytes, " bytes");
  check(result, "allocate memory");
}

int Driver::query(int attribute, int device) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, attribute, device), "query the device");
  return value;
}

int Driver::openDevice(int ordinal) const {
  int device = 0;
  try {
    check(cuInit(0), "start");
    check(cuDeviceGet(&device, ordinal), "find the device");
  } catch (const Error &error) {
    fail(TxErrorUnavailable, "GPU ", ordinal, " is missing: ", error.what());
  }
  return device;
}

int Driver::queryCapability(int device) const {
  return query(cu::kAttributeMajorVersion, device) * 10 +
         query(cu::kAttributeMinorVersion, device);
}

const Libraries &runtime::getSystemLibraries() {
  static const Libraries libraries = {
      [] { return openLibrary("libcuda.so.1", "the CUDA driver"); },
      openSolverLibrary};
  return libraries;
}
