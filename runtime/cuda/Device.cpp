//===- Device.cpp - One GPU and one stream on it --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/Device.h"

using namespace tensorx::runtime;

static int openDevice(const Driver &driver, int ordinal) {
  int device = 0;
  try {
    driver.check(driver.cuInit(0), "start");
    driver.check(driver.cuDeviceGet(&device, ordinal), "find the device");
  } catch (const Error &error) {
    fail(TxErrorUnavailable, "GPU ", ordinal, " is missing: ", error.what());
  }
  return device;
}

int tensorx::runtime::queryCapability(const Libraries &libraries, int ordinal) {
  Driver driver(libraries.openDriver());
  int device = openDevice(driver, ordinal);
  return driver.query(cu::kAttributeMajorVersion, device) * 10 +
         driver.query(cu::kAttributeMinorVersion, device);
}

Device::Scope::Scope(Device &device) : driver(device.driver) {
  driver.check(driver.cuCtxPushCurrent(device.primaryContext),
               "select the device");
}

Device::Scope::~Scope() {
  cu::Handle popped = nullptr;
  driver.cuCtxPopCurrent(&popped);
}

Device::Device(const Libraries &libraries, const TxContextOptions &options)
    : libraries(libraries), driver(libraries.openDriver()),
      ordinal(openDevice(driver, options.device)), stream(options.stream),
      memory(driver, ordinal, options.deviceAllocator, stream) {
  driver.check(driver.cuDevicePrimaryCtxRetain(&primaryContext, ordinal),
               "open the device");
}

Device::~Device() {
  // Nothing can report a failure here, so each step goes on regardless.
  if (driver.cuCtxPushCurrent(primaryContext) == cu::kSuccess) {
    driver.cuStreamSynchronize(stream);
    solver.reset();
    for (auto &[key, module] : modules)
      if (module.handle)
        driver.cuModuleUnload(module.handle);
    for (auto [key, address] : constants)
      if (address)
        driver.cuMemFree(address);
    if (status)
      driver.cuMemFree(status);
    memory.clear();
    cu::Handle popped = nullptr;
    driver.cuCtxPopCurrent(&popped);
  }
  driver.cuDevicePrimaryCtxRelease(ordinal);
}

const Device::Limits &Device::getLimits() {
  if (limits.numProcessors == 0)
    limits = {driver.query(cu::kAttributeProcessors, ordinal),
              driver.query(cu::kAttributeSharedBytes, ordinal)};
  return limits;
}

Solver &Device::getSolver() {
  if (!solver)
    solver = std::make_unique<Solver>(libraries.openSolver());
  solver->setStream(stream);
  return *solver;
}

void Device::setStream(cu::Handle next) {
  // Scratch memory and the status word pass from the old stream to the new.
  if (next != stream)
    synchronize();
  stream = next;
}

void Device::synchronize() {
  driver.check(driver.cuStreamSynchronize(stream), "finish the stream's work");
}

Device::Kernel &Device::findKernel(const TxBlob &image, const char *name) {
  Module &module = modules[{image.hash, image.data}];
  cu::Handle loaded = nullptr;
  if (!module.handle) {
    driver.check(driver.cuModuleLoadData(&loaded, image.data),
                 "load the kernels");
    module.handle = loaded;
  }
  Kernel &kernel = module.kernels[name];
  if (!kernel.handle) {
    driver.check(driver.cuModuleGetFunction(&loaded, module.handle, name),
                 "find a kernel");
    kernel.handle = loaded;
  }
  return kernel;
}

int64_t Device::getMaxThreads(const TxBlob &image, const char *name) {
  Kernel &kernel = findKernel(image, name);
  if (kernel.maxThreads == 0)
    driver.check(driver.cuFuncGetAttribute(&kernel.maxThreads,
                                           cu::kFunctionMaxThreads,
                                           kernel.handle),
                 "query a kernel");
  return kernel.maxThreads;
}

void Device::launch(const TxBlob &image, const char *name, const Launch &shape,
                    const void *table) {
  if (shape.blocks > INT32_MAX)
    fail(TxErrorArgument, "an op needs ", shape.blocks,
         " blocks, but one launch can have only 2^31 - 1");
  Kernel &kernel = findKernel(image, name);
  if (shape.sharedBytes > kernel.sharedBytes) {
    driver.check(driver.cuFuncSetAttribute(kernel.handle,
                                           cu::kFunctionSharedBytes,
                                           static_cast<int>(shape.sharedBytes)),
                 "give a kernel more shared memory");
    kernel.sharedBytes = shape.sharedBytes;
  }
  void *parameters[] = {const_cast<void *>(table)};
  driver.check(driver.cuLaunchKernel(kernel.handle, shape.blocks, 1, 1,
                                     shape.threads, 1, 1, shape.sharedBytes,
                                     stream, parameters, nullptr),
               "launch a kernel");
}

void Device::zero(void *address, size_t bytes) {
  driver.check(driver.cuMemsetD8Async(address, 0, bytes, stream),
               "clear memory");
}

void Device::copyWithin(void *dest, const void *source, size_t bytes) {
  driver.check(driver.cuMemcpyDtoDAsync(dest, source, bytes, stream), "copy");
}

void Device::transfer(bool toDevice, void *dest, size_t destPitch,
                      const void *source, size_t sourcePitch, size_t rowBytes,
                      size_t rows) {
  auto describe = [](const void *address, size_t pitch, bool isDevice) {
    cu::Copy2DSide side = {};
    side.memoryType = isDevice ? cu::kMemoryDevice : cu::kMemoryHost;
    (isDevice ? side.device : side.host) = address;
    side.pitch = pitch;
    return side;
  };
  cu::Copy2D copy = {describe(source, sourcePitch, !toDevice),
                     describe(dest, destPitch, toDevice), rowBytes, rows};
  driver.check(rows > 1 ? driver.cuMemcpy2DAsync(&copy, stream)
               : toDevice
                   ? driver.cuMemcpyHtoDAsync(dest, source, rowBytes, stream)
                   : driver.cuMemcpyDtoHAsync(dest, source, rowBytes, stream),
               toDevice ? "copy to the device" : "copy from the device");
  synchronize();
}

void Device::upload(void *dest, const void *source, size_t bytes) {
  if (bytes > 0)
    transfer(/*toDevice=*/true, dest, bytes, source, bytes, bytes, 1);
}

void Device::download(void *dest, const void *source, size_t bytes) {
  if (bytes > 0)
    transfer(/*toDevice=*/false, dest, bytes, source, bytes, bytes, 1);
}

void *Device::uploadForGood(const void *source, size_t bytes) {
  void *address = memory.allocatePlain(bytes);
  try {
    upload(address, source, bytes);
  } catch (...) {
    driver.cuMemFree(address);
    throw;
  }
  return address;
}

void *Device::getConstant(const TxBlob &blob) {
  void *&address = constants[{blob.hash, blob.data}];
  if (!address && blob.bytes > 0)
    address = uploadForGood(blob.data, blob.bytes);
  return address;
}

TxKernelStatus *Device::getKernelStatus() {
  const TxKernelStatus clean = {};
  if (!status)
    status =
        static_cast<TxKernelStatus *>(uploadForGood(&clean, sizeof(clean)));
  return status;
}

void Device::discardKernelStatus() noexcept {
  if (status)
    driver.cuMemsetD8Async(status, 0, sizeof(*status), stream);
}

void Device::reportKernelStatus() {
  if (!status)
    return synchronize();
  TxKernelStatus recorded = {};
  download(&recorded, status, sizeof(recorded));
  if (!recorded.message)
    return;
  const TxKernelStatus clean = {};
  upload(status, &clean, sizeof(clean));
  failConstraint(recorded.message, recorded.numbers,
                 std::size(recorded.numbers));
}
