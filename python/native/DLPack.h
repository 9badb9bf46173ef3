//===- DLPack.h - The structures that DLPack 1 added ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_PYTHON_NATIVE_DLPACK_H
#define TENSORX_PYTHON_NATIVE_DLPACK_H

// The system's dlpack.h may be older. These have the layout that the standard
// fixes for major version 1.

#include "tensorx/Runtime.h"

namespace tensorx::python::dlpack {

inline constexpr uint32_t kMajorVersion = 1;
inline constexpr uint64_t kReadOnly = 1, kIsCopy = 2;

struct Version {
  uint32_t major, minor;
};

/// What a capsule named `dltensor_versioned` holds.
struct VersionedTensor {
  Version version;
  void *owner;
  void (*release)(VersionedTensor *);
  uint64_t flags;
  DLTensor tensor;
};

/// What the capsule `__dlpack_c_exchange_api__` of an array type holds. The
/// functions give 0, or raise a Python exception.
struct ExchangeApi {
  Version version;
  const ExchangeApi *earlier;
  void *allocate, *exportOwned, *importOwned;
  /// May be null. The view lasts only until Python runs again.
  int (*view)(void *array, DLTensor *tensor);
  int (*getCurrentStream)(DLDeviceType type, int32_t device, void **stream);
};

} // namespace tensorx::python::dlpack

#endif // TENSORX_PYTHON_NATIVE_DLPACK_H
