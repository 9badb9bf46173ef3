//===- SharedLibrary.h - Libraries that load on first use -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_RUNTIME_CORE_SHAREDLIBRARY_H
#define TENSORX_RUNTIME_CORE_SHAREDLIBRARY_H

#include "core/Error.h"

#include <dlfcn.h>
#include <functional>

namespace tensorx::runtime {

/// Finds an entry point by name. Gives null if there is none.
using SymbolLookup = std::function<void *(const char *)>;

inline SymbolLookup lookUpIn(void *handle) {
  return [handle](const char *name) { return dlsym(handle, name); };
}

/// Loads a library for the rest of the process.
inline SymbolLookup openLibrary(const char *file, const char *description) {
  void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    fail(TxErrorUnavailable, description, " is missing: ", dlerror());
  return lookUpIn(handle);
}

template <typename Function>
void bindOptional(Function *&function, const SymbolLookup &lookup,
                  const char *name) {
  function = reinterpret_cast<Function *>(lookup(name));
}

template <typename Function>
void bindRequired(Function *&function, const SymbolLookup &lookup,
                  const char *name) {
  bindOptional(function, lookup, name);
  if (!function)
    fail(TxErrorUnavailable, "a library is too old: it has no ", name);
}

} // namespace tensorx::runtime

#endif // TENSORX_RUNTIME_CORE_SHAREDLIBRARY_H
