//===- Kernel.h - What a hand-written kernel is made of -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CUDA_KERNEL_H
#define TENSORX_RUNTIME_CUDA_KERNEL_H

// A kernel source is compiled twice: by Clang to PTX, which needs no CUDA
// Toolkit, and for the host, where the emulator runs it.

#include <stdint.h>

#ifdef __NVPTX__
#define TX_KERNEL(name, Table)                                                 \
  extern "C" __attribute__((device_kernel)) void name(const Table table)
#else
#include "tensorx/RuntimeSupport.h"
#define TX_KERNEL(name, Table) void name(const Table &table)
#endif

namespace tensorx::runtime {

struct GlobalMemory {
  template <typename T>
  static T *at(uint64_t address) {
#ifdef __NVPTX__
    return reinterpret_cast<T *>(address);
#else
    return static_cast<T *>(txEmulatorAccess(address, sizeof(T), alignof(T)));
#endif
  }
};

/// Calls `visit` with this thread's share of `[0, count)`.
template <typename Visit>
void forEachInGrid(int64_t count, Visit visit) {
#ifdef __NVPTX__
  int64_t thread = __nvvm_read_ptx_sreg_tid_x();
  int64_t block = __nvvm_read_ptx_sreg_ctaid_x();
  int64_t blockSize = __nvvm_read_ptx_sreg_ntid_x();
  int64_t gridSize = __nvvm_read_ptx_sreg_nctaid_x();
#else
  int64_t thread = txEmulatorRegister(TxRegisterThread);
  int64_t block = txEmulatorRegister(TxRegisterBlock);
  int64_t blockSize = txEmulatorRegister(TxRegisterBlockSize);
  int64_t gridSize = txEmulatorRegister(TxRegisterGridSize);
#endif
  for (int64_t position = block * blockSize + thread; position < count;
       position += gridSize * blockSize)
    visit(position);
}

inline void atomicMax(uint64_t address, uint64_t value) {
  auto *slot = GlobalMemory::at<unsigned long long>(address);
  // Most values lose, and a load is much cheaper than an atomic.
  if (*static_cast<volatile unsigned long long *>(slot) >= value)
    return;
#ifdef __NVPTX__
  __nvvm_atom_max_gen_ull(slot, value);
#else
  *slot = value;
#endif
}

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CUDA_KERNEL_H
