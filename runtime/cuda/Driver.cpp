//===- Driver.cpp - The part of the CUDA driver API in use ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Driver.h"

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

void Driver::check(int result, const char *action) const {
  if (result == cu::kSuccess)
    return;
  const char *text = nullptr;
  cuGetErrorString(result, &text);
  fail(result == cu::kErrorOutOfMemory ? TxErrorOutOfMemory : TxErrorBackend,
       "the CUDA driver failed to ", action, ": ", text ? text : "unknown",
       " (code ", result, ")");
}

int Driver::query(int attribute, int device) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, attribute, device), "query the device");
  return value;
}

const Libraries &runtime::getSystemLibraries() {
  static const Libraries libraries = {
      [] { return openLibrary("libcuda.so.1", "the CUDA driver"); },
      [] { return openLibrary("libcusolver.so.12", "cuSOLVER of CUDA 13"); }};
  return libraries;
}
