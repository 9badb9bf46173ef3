//===- Device.h - One GPU and one stream on it ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_DEVICE_H
#define TENSORX_RUNTIME_CUDA_DEVICE_H

#include "cuda/DeviceMemory.h"
#include "cuda/Solver.h"
#include "tensorx/RuntimeSupport.h"

#include <memory>
#include <set>
#include <unordered_map>

namespace tensorx::runtime {

struct Launch {
  int64_t blocks, threads, sharedBytes = 0;
};

/// Ten times the major version, plus the minor.
int queryCapability(const Libraries &libraries, int ordinal);

/// Every method needs a Scope.
class Device {
public:
  /// Makes the device's primary context current, and then restores the thread.
  class Scope {
  public:
    explicit Scope(Device &device);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    const Driver &driver;
  };

  Device(const Libraries &libraries, const TxContextOptions &options);
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
  ~Device();

  DeviceMemory &getMemory() { return memory; }
  struct Limits {
    int64_t numProcessors = 0;
    /// The most that a block can have.
    int64_t sharedBytes = 0;
  };
  const Limits &getLimits();
  /// Loads cuSOLVER on first use.
  Solver &getSolver();

  void setStream(cu::Handle next);

  /// These load the module on its first use.
  void launch(const TxBlob &module, const char *name, const Launch &shape,
              const void *table);
  /// The most threads that the kernel's registers allow in a block.
  int64_t getMaxThreads(const TxBlob &module, const char *name);
  void zero(void *address, size_t bytes);
  void copyWithin(void *dest, const void *source, size_t bytes);

  /// These wait for the copy, so the host memory is free to use afterwards.
  void transfer(bool toDevice, void *dest, size_t destPitch, const void *source,
                size_t sourcePitch, size_t rowBytes, size_t rows);
  void upload(void *dest, const void *source, size_t bytes);
  void download(void *dest, const void *source, size_t bytes);

  void *getConstant(const TxBlob &blob);
  TxKernelStatus *getKernelStatus();
  /// A copy of `message` that a kernel may record at any later time.
  const char *keepMessage(const std::string &message) {
    return messages.insert(message).first->c_str();
  }
  /// Waits for the stream, and throws what a kernel has recorded.
  void reportKernelStatus();
  /// Forgets what the work so far records.
  void discardKernelStatus() noexcept;

private:
  using BlobKey = std::pair<uint64_t, const void *>;
  struct Kernel {
    cu::Handle handle = nullptr;
    int64_t sharedBytes = cu::kDefaultSharedBytes;
    int maxThreads = 0;
  };
  struct Module {
    cu::Handle handle = nullptr;
    std::unordered_map<const char *, Kernel> kernels;
  };

  Kernel &findKernel(const TxBlob &image, const char *name);
  void synchronize();
  void *uploadForGood(const void *source, size_t bytes);

  const Libraries &libraries;
  Driver driver;
  int ordinal;
  cu::Handle primaryContext = nullptr;
  cu::Handle stream;
  DeviceMemory memory;
  std::unique_ptr<Solver> solver;
  std::map<BlobKey, Module> modules;
  std::map<BlobKey, void *> constants;
  TxKernelStatus *status = nullptr;
  std::set<std::string> messages;
  Limits limits;
};

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_DEVICE_H
