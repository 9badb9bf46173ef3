//===- Context.h - The state behind a TxContext ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_CONTEXT_H
#define TENSORX_RUNTIME_CORE_CONTEXT_H

#include "core/Error.h"
#include "core/Scratch.h"
#include "cpu/ThreadPool.h"
#include "cuda/Device.h"
#include "cuda/Kernel.h"

#include <memory>

struct TxContext {
  explicit TxContext(const TxContextOptions &options);

  /// Starts the driver on first use.
  tensorx::runtime::Device &getDevice();
  /// Launches one of the runtime's own kernels.
  void launch(const tensorx::runtime::KernelModule &module, const char *name,
              const tensorx::runtime::Launch &shape, const void *table);
  /// The form of `module` that this context's target loads.
  TxBlob getImage(const tensorx::runtime::KernelModule &module) const;

  /// Runs `work`, and turns its failure into a status and the last error.
  template <typename Work>
  TxStatus guard(Work work) noexcept {
    try {
      work();
      return TxSuccess;
    } catch (const tensorx::runtime::Error &failure) {
      return setError(failure.getStatus(), failure.what());
    } catch (const std::exception &) {
      return setError(TxErrorOutOfMemory, "out of host memory");
    }
  }

  TxStatus setError(TxStatus status, const char *message) noexcept;

  TxContextOptions options;
  TxStatistics statistics = {};
  TxKernelStatus hostStatus = {};
  std::string error;
  tensorx::runtime::ThreadPool threads;
  std::unique_ptr<tensorx::runtime::Device> device;
  tensorx::runtime::Scratch scratch;

  /// Storage that txCall reuses, so that a warm call allocates nothing.
  std::vector<DLTensor> tensors;
  std::vector<int64_t> strides, extents;
};

#endif // TENSORX_RUNTIME_CORE_CONTEXT_H
