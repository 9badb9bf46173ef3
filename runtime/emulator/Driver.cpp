//===- Driver.cpp - The emulated CUDA driver ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "emulator/Machine.h"
#include "tensorx/RuntimeSupport.h"

#include <cstring>

using namespace tensorx::runtime;
using namespace tensorx::runtime::emulator;

static constexpr int kNumDevices = 2;

/// Runs an entry point that a graph capture forbids.
template <typename Body>
static int enterUncaptured(int injected, Body body) {
  return enterContext(injected, [&](Machine &machine) -> int {
    return machine.isCapturing() ? kCaptureUnsupported : body(machine);
  });
}

static int enqueueCopy(const cu::Copy2D &copy, cu::Handle stream) {
  bool fromHost = copy.source.memoryType == cu::kMemoryHost;
  bool toHost = copy.dest.memoryType == cu::kMemoryHost;
  auto work = [copy, fromHost, toHost] {
    auto getRow = [&](const cu::Copy2DSide &side, bool isHost, size_t row) {
      auto *start =
          static_cast<const char *>(isHost ? side.host : side.device) +
          row * side.pitch;
      return isHost ? const_cast<char *>(start)
                    : Machine::get().translate(start, copy.rowBytes);
    };
    for (size_t row = 0; row < copy.rows; ++row) {
      char *source = getRow(copy.source, fromHost, row);
      char *dest = getRow(copy.dest, toHost, row);
      if (!source || !dest)
        return;
      std::memcpy(dest, source, copy.rowBytes);
    }
  };
  return enterContext(kUnknownError, [&](Machine &machine) {
    machine.enqueue(stream, work);
    return cu::kSuccess;
  });
}

static cu::Copy2DSide onHost(const void *address) {
  return {0, 0, cu::kMemoryHost, address, nullptr, nullptr, 0};
}

static cu::Copy2DSide onDevice(const void *address) {
  return {0, 0, cu::kMemoryDevice, nullptr, address, nullptr, 0};
}

static int allocate(Machine &machine, void **address, size_t bytes) {
  if (bytes == 0)
    return kInvalidValue;
  *address = machine.allocate(bytes);
  return *address ? cu::kSuccess : cu::kErrorOutOfMemory;
}

// NOLINTBEGIN(readability-identifier-naming): the driver's own names.
namespace {
struct EmulatedDriver {
  static int cuInit(unsigned) {
    return enter(kUnknownError, [](Machine &) { return cu::kSuccess; });
  }

  static int cuGetErrorString(int code, const char **text) {
    static const std::map<int, const char *> texts = {
        {kInvalidValue, "invalid argument"},
        {cu::kErrorOutOfMemory, "out of memory"},
        {kInvalidDevice, "no such device"},
        {kInvalidContext, "no current context"},
        {kNotFound, "no such kernel"},
        {kIllegalAddress, "an access outside every allocation"},
        {kDeadlock, "threads wait for each other at different barriers"},
        {kMisalignedAddress, "a misaligned access"},
        {kCaptureUnsupported, "not permitted during a capture"}};
    auto found = texts.find(code);
    *text = found == texts.end() ? "an injected failure" : found->second;
    return cu::kSuccess;
  }

  static int cuDeviceGet(int *device, int ordinal) {
    return enter(kUnknownError, [&](Machine &) {
      *device = ordinal;
      return ordinal >= 0 && ordinal < kNumDevices ? cu::kSuccess
                                                   : kInvalidDevice;
    });
  }

  static int cuDeviceGetAttribute(int *value, int attribute, int) {
    return enter(kUnknownError, [&](Machine &machine) {
      const Settings &settings = machine.settings;
      std::map<int, int> known = {
          {cu::kAttributeMemoryPools, settings.supportsPools},
          {cu::kAttributeProcessors, settings.numProcessors},
          {cu::kAttributeSharedBytes, settings.sharedBytes}};
      if (known.count(attribute) == 0)
        return kInvalidValue;
      *value = known[attribute];
      return cu::kSuccess;
    });
  }

  static int cuDevicePrimaryCtxRetain(cu::Handle *context, int device) {
    return enter(kUnknownError, [&](Machine &machine) {
      static int ordinals[kNumDevices] = {0, 1};
      *context = &ordinals[device];
      ++machine.counters.liveObjects;
      return cu::kSuccess;
    });
  }

  static int cuDevicePrimaryCtxRelease(int) { return destroyObject(nullptr); }

  static int cuCtxPushCurrent(cu::Handle context) {
    return enter(kUnknownError, [&](Machine &) {
      Machine::getDeviceStack().push_back(*static_cast<int *>(context));
      return cu::kSuccess;
    });
  }

  static int cuCtxPopCurrent(cu::Handle *) {
    Machine::getDeviceStack().pop_back();
    return cu::kSuccess;
  }

  static int cuStreamSynchronize(cu::Handle stream) {
    // A real wait reports a failure only once nothing is pending any more.
    int fault = cu::kSuccess;
    {
      Machine &machine = Machine::get();
      std::scoped_lock lock(machine.mutex);
      ++machine.counters.synchronizations;
      fault = machine.synchronize(stream);
    }
    return enterUncaptured(kUnknownError, [&](Machine &) { return fault; });
  }

  static int cuModuleLoadData(cu::Handle *module, const void *image) {
    return enterUncaptured(kUnknownError, [&](Machine &machine) {
      *module = const_cast<void *>(image);
      ++machine.counters.liveObjects;
      return cu::kSuccess;
    });
  }

  static int cuModuleUnload(cu::Handle module) { return destroyObject(module); }

  static int cuModuleGetFunction(cu::Handle *function, cu::Handle module,
                                 const char *name) {
    return enterContext(kUnknownError, [&](Machine &) {
      auto *kernel = static_cast<TxEmulatedKernel *>(module);
      while (kernel->name && std::strcmp(kernel->name, name) != 0)
        ++kernel;
      *function = kernel;
      return kernel->name ? cu::kSuccess : kNotFound;
    });
  }

  static int cuFuncGetAttribute(int *value, int attribute, cu::Handle) {
    return enterContext(kUnknownError, [&](Machine &) {
      // What a kernel can have however many registers it takes.
      *value = 256;
      return attribute == cu::kFunctionMaxThreads ? cu::kSuccess
                                                  : kInvalidValue;
    });
  }
  static int cuFuncSetAttribute(cu::Handle function, int attribute, int value) {
    return enterContext(kUnknownError, [&](Machine &machine) {
      if (attribute != cu::kFunctionSharedBytes ||
          value > machine.settings.sharedBytes)
        return kInvalidValue;
      // Contexts share a kernel's handle here, so the limit never falls.
      unsigned &limit = machine.sharedLimits[function];
      limit = std::max<unsigned>(limit, value);
      return cu::kSuccess;
    });
  }
  static constexpr auto cuLaunchKernel = launchKernel;

  static int cuMemAlloc(cu::Pointer *address, size_t bytes) {
    return enterUncaptured(cu::kErrorOutOfMemory, [&](Machine &machine) {
      ++machine.counters.allocations;
      return allocate(machine, address, bytes);
    });
  }

  static int cuMemFree(cu::Pointer address) {
    return enterUncaptured(kUnknownError, [&](Machine &machine) {
      machine.drainAll();
      return machine.release(address) ? cu::kSuccess : kInvalidValue;
    });
  }

  static int cuMemAllocHost(void **address, size_t bytes) {
    return enterUncaptured(cu::kErrorOutOfMemory, [&](Machine &machine) {
      *address = std::malloc(bytes);
      ++machine.counters.allocations;
      machine.counters.liveObjects += *address != nullptr;
      return *address ? cu::kSuccess : cu::kErrorOutOfMemory;
    });
  }

  static int cuMemFreeHost(void *address) {
    std::free(address);
    return destroyObject(address);
  }

  static int cuMemsetD8Async(cu::Pointer address, unsigned char value,
                             size_t bytes, cu::Handle stream) {
    return enterContext(kUnknownError, [&](Machine &machine) {
      machine.enqueue(stream, [=] {
        if (char *memory = Machine::get().translate(address, bytes))
          std::memset(memory, value, bytes);
      });
      return cu::kSuccess;
    });
  }

  static int cuMemcpyHtoDAsync(cu::Pointer dest, const void *source,
                               size_t bytes, cu::Handle stream) {
    return enqueueCopy({onHost(source), onDevice(dest), bytes, 1}, stream);
  }

  static int cuMemcpyDtoHAsync(void *dest, const void *source, size_t bytes,
                               cu::Handle stream) {
    return enqueueCopy({onDevice(source), onHost(dest), bytes, 1}, stream);
  }

  static int cuMemcpyDtoDAsync(cu::Pointer dest, const void *source,
                               size_t bytes, cu::Handle stream) {
    return enqueueCopy({onDevice(source), onDevice(dest), bytes, 1}, stream);
  }

  static int cuMemcpy2DAsync(const cu::Copy2D *copy, cu::Handle stream) {
    for (size_t pitch : {copy->source.pitch, copy->dest.pitch})
      if (pitch < copy->rowBytes || pitch > INT32_MAX)
        return kInvalidValue;
    return enqueueCopy(*copy, stream);
  }

  static int cuMemPoolCreate(cu::Handle *pool, const cu::PoolProperties *) {
    return createObject(pool);
  }

  static constexpr auto cuMemPoolDestroy = destroyObject;

  static int cuMemPoolSetAttribute(cu::Handle, int, void *) {
    return enterContext(kUnknownError, [](Machine &) { return cu::kSuccess; });
  }

  static int cuMemAllocFromPoolAsync(cu::Pointer *address, size_t bytes,
                                     cu::Handle, cu::Handle) {
    return enterContext(cu::kErrorOutOfMemory, [&](Machine &machine) {
      ++machine.counters.poolAllocations;
      return allocate(machine, address, bytes);
    });
  }

  static int cuMemFreeAsync(cu::Pointer address, cu::Handle stream) {
    return enterContext(kUnknownError, [&](Machine &machine) {
      // A graph owns its allocations for as long as it can be replayed.
      auto release = [](void *memory) { Machine::get().release(memory); };
      machine.enqueue(stream,
                      [owner = std::shared_ptr<void>(address, release)] {});
      return cu::kSuccess;
    });
  }
};
} // namespace
// NOLINTEND(readability-identifier-naming)

SymbolLookup emulator::openDriver() {
  std::map<std::string, void *> symbols;
#define TX_DEFINE(name, suffix, ...)                                           \
  symbols[#name suffix] = reinterpret_cast<void *>(                            \
      static_cast<int (*)(__VA_ARGS__)>(EmulatedDriver::name));
  TX_CUDA_REQUIRED_FUNCTIONS(TX_DEFINE)
  Machine &machine = Machine::get();
  if (std::scoped_lock lock(machine.mutex); machine.settings.hasPoolFunctions) {
    TX_CUDA_POOL_FUNCTIONS(TX_DEFINE)
  }
#undef TX_DEFINE
  return [symbols](const char *name) mutable { return symbols[name]; };
}

const Libraries &emulator::getLibraries() {
  static const Libraries libraries = {openDriver, openSolver};
  return libraries;
}
