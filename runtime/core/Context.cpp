//===- Context.cpp - Contexts and their memory functions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "core/Context.h"

#include "emulator/Emulator.h"

using namespace tensorx::runtime;

TxContext::TxContext(const TxContextOptions &options)
    : options(options), threads(options.maxThreads), scratch(*this) {}

Device &TxContext::getDevice() {
  if (device)
    return *device;
  if (options.target == TxTargetCpu)
    fail(TxErrorArgument, "a context for the CPU has no device");
  device = std::make_unique<Device>(options.target == TxTargetCuda
                                        ? getSystemLibraries()
                                        : emulator::getLibraries(),
                                    options);
  return *device;
}

void TxContext::launch(const KernelModule &module, const char *name,
                       Launch shape, const void *table) {
  const void *image =
      options.target == TxTargetCuda ? module.ptx : module.emulated;
  for (int64_t most = getDevice().getMaxThreads({0, 0, image}, name);
       shape.threads > most;)
    shape.threads /= 2;
  getDevice().launch({0, 0, image}, name, shape, table);
  ++statistics.kernels;
}

TxStatus TxContext::setError(TxStatus status, const char *message) noexcept {
  try {
    error = message;
  } catch (const std::exception &) {
    // Short enough for the string's own storage.
    error.assign("out of memory");
  }
  return status;
}

const char txRuntimeHasAbiVersion1 = 1, txRuntimeHasAbiVersion2 = 1;

uint32_t txAbiVersion() { return TX_ABI_VERSION; }

int32_t txDeviceCapability(int32_t device) {
  try {
    return queryCapability(getSystemLibraries(), device);
  } catch (const std::exception &) {
    return 0;
  }
}

TxStatus txContextCreate(const TxContextOptions *options, TxContext **context) {
  *context = nullptr;
  auto isPaired = [](const TxAllocator &allocator) {
    return !allocator.allocate == !allocator.release;
  };
  if (options->abiVersion < 1 || options->abiVersion > TX_ABI_VERSION ||
      options->target > TxTargetCudaEmulated || options->maxThreads < 0 ||
      !isPaired(options->hostAllocator) || !isPaired(options->deviceAllocator))
    return TxErrorArgument;
  *context = new (std::nothrow) TxContext(*options);
  return *context ? TxSuccess : TxErrorOutOfMemory;
}

void txContextDestroy(TxContext *context) { delete context; }

TxStatus txContextSetStream(TxContext *context, void *stream) {
  return context->guard([&] {
    if (context->device) {
      Device::Scope scope(*context->device);
      context->device->setStream(stream);
    }
    context->options.stream = stream;
  });
}

const char *txContextError(const TxContext *context) {
  return context->error.c_str();
}

TxStatistics txContextStatistics(const TxContext *context) {
  return context->statistics;
}

template <typename Work>
static TxStatus onDevice(TxContext *context, Work work) {
  return context->guard([&] {
    Device &device = context->getDevice();
    Device::Scope scope(device);
    work(device);
  });
}

TxStatus txSynchronize(TxContext *context) {
  if (!context->device)
    return TxSuccess;
  return onDevice(context, [](Device &device) { device.reportKernelStatus(); });
}

TxStatus txDeviceAllocate(TxContext *context, size_t bytes, void **memory) {
  *memory = nullptr;
  return onDevice(context, [&](Device &device) {
    if (bytes > 0)
      *memory = device.getMemory().allocatePlain(bytes);
  });
}

TxStatus txDeviceRelease(TxContext *context, void *memory) {
  if (!memory)
    return TxSuccess;
  return onDevice(context, [&](Device &device) {
    device.getMemory().releasePlain(memory);
  });
}

TxStatus txCopyToDevice(TxContext *context, void *device, const void *host,
                        size_t bytes) {
  return onDevice(context,
                  [&](Device &gpu) { gpu.upload(device, host, bytes); });
}

TxStatus txCopyToHost(TxContext *context, void *host, const void *device,
                      size_t bytes) {
  return onDevice(context,
                  [&](Device &gpu) { gpu.download(host, device, bytes); });
}
