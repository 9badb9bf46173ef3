//===- Inline.h - Functions that must not be called -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_INLINE_H
#define TENSORX_RUNTIME_CORE_INLINE_H

/// In a kernel, a call would copy the table to local memory. On the CPU, the
/// linker might keep a copy that was compiled for another instruction set.
#define TX_INLINE inline __attribute__((always_inline))

#endif // TENSORX_RUNTIME_CORE_INLINE_H
