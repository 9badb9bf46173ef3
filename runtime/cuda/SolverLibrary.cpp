//===- SolverLibrary.cpp - Finds a copy of cuSOLVER -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cuda/SolverLibrary.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <link.h>
#include <mutex>
#include <vector>

using namespace tensorx;
using namespace tensorx::runtime;
using Path = std::filesystem::path;

/// Those of CUDA 13, and of CUDA 11 and 12.
static const char *const kFiles[] = {"libcusolver.so.12", "libcusolver.so.11"};

static std::mutex mutex;
static std::vector<Path> packageDirectories;

void runtime::addPackageDirectory(const char *directory) {
  std::scoped_lock lock(mutex);
  if (std::count(packageDirectories.begin(), packageDirectories.end(),
                 directory) == 0)
    packageDirectories.emplace_back(directory);
}

/// A framework loads cuBLAS or the CUDA runtime long before it needs cuSOLVER,
/// and its own copy is the one that suits them.
static std::vector<Path> listFrameworkDirectories() {
  std::vector<Path> directories;
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *found) {
        Path path = library->dlpi_name;
        for (const char *start : {"libcublas.so", "libcudart.so"})
          if (path.filename().string().rfind(start, 0) == 0)
            for (const char *relative : {".", "../../cusolver/lib"})
              static_cast<std::vector<Path> *>(found)->push_back(
                  path.parent_path() / relative);
        return 0;
      },
      &directories);
  return directories;
}

/// The empty path stands for the loader's own search.
static std::vector<Path> listDirectories() {
  std::vector<Path> directories = listFrameworkDirectories();
  directories.emplace_back();
  std::unique_lock lock(mutex);
  std::vector<Path> packages = packageDirectories;
  lock.unlock();
  // From pip, the tools have this code in site-packages/tensorx/lib.
  if (Dl_info self;
      dladdr(kFiles[0], &self) && std::strchr(self.dli_fname, '/'))
    packages.push_back(Path(self.dli_fname).parent_path() / "../..");
  for (const Path &package : packages)
    for (const char *relative : {"nvidia/cu13/lib", "nvidia/cusolver/lib"})
      directories.push_back(package / relative);
  const char *toolkit = std::getenv("CUDA_HOME");
  directories.push_back(
      Path(toolkit && *toolkit ? toolkit : "/usr/local/cuda") / "lib64");
  return directories;
}

SymbolLookup runtime::openSolverLibrary(const LibraryTrial &trial) {
  std::string refusals;
  auto attempt = [&](const Path &path, int flags) -> SymbolLookup {
    void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
    if (!handle) {
      if (const char *reason = dlerror(); reason && flags != RTLD_NOLOAD)
        refusals.append("\n").append(reason);
      return nullptr;
    }
    try {
      trial(lookUpIn(handle));
      return lookUpIn(handle);
    } catch (const Error &error) {
      if (error.getStatus() != TxErrorUnavailable)
        throw;
      refusals += "\n" + path.string() + ": " + error.what();
      return nullptr;
    }
  };
  for (const char *file : kFiles)
    if (SymbolLookup loaded = attempt(file, RTLD_NOLOAD))
      return loaded;
  for (const Path &directory : listDirectories()) {
    for (const char *file : kFiles) {
      std::error_code ignored;
      if (!directory.empty() && !exists(directory / file, ignored))
        continue;
      if (SymbolLookup lookup = attempt(directory / file, 0))
        return lookup;
    }
  }
  fail(TxErrorUnavailable,
       "cuSOLVER is missing: install nvidia-cusolver with pip "
       "(nvidia-cusolver-cu12 for CUDA 12), or set CUDA_HOME to a CUDA Toolkit",
       refusals);
}
