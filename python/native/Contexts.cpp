//===- Contexts.cpp - The runtime contexts of each Python thread ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contexts.h"

#include "Error.h"
#include "Lock.h"

#include <cstdio>

using namespace tensorx::python;

/// A program that makes streams without end must not run out of memory.
static constexpr size_t kMaxContextsPerThread = 256;

static int32_t wantedThreads = 0;

using Contexts = std::map<std::pair<int32_t, void *>, std::shared_ptr<Context>>;

/// Python owns them, so that they end with their thread, and under its lock.
static Contexts &getThreadContexts() {
  static PyObject *const key = PyUnicode_InternFromString("tensorx.contexts");
  PyObject *state = PyThreadState_GetDict();
  if (!state)
    throw std::bad_alloc();
  if (PyObject *capsule = PyDict_GetItem(state, key))
    return *static_cast<Contexts *>(PyCapsule_GetPointer(capsule, nullptr));
  auto *contexts = new Contexts;
  nb::borrow<nb::dict>(state)[nb::handle(key)] =
      nb::capsule(contexts, [](void *owned) noexcept {
        delete static_cast<Contexts *>(owned);
      });
  return *contexts;
}

Context::Context(int32_t device, Stream given)
    : device(device), maxThreads(wantedThreads), stream(std::move(given)) {
  TxContextOptions options = {};
  options.abiVersion = TX_ABI_VERSION;
  options.target = device == kHost ? TxTargetCpu : TxTargetCuda;
  options.device = std::max(device, 0);
  options.maxThreads = maxThreads;
  options.stream = stream.handle;
  if (txContextCreate(&options, &handle) != TxSuccess)
    throw std::bad_alloc();
}

Context::~Context() {
  // CUDA does not work in the child of a fork.
  if (device != kHost && process != getpid())
    return;
  if (txSynchronize(handle) == TxErrorConstraint)
    std::fprintf(stderr,
                 "tensorx: never raised, for lack of a synchronize(): %s\n",
                 txContextError(handle));
  txContextDestroy(handle);
}

std::shared_ptr<Context> Context::get(int32_t device, Stream stream) {
  Contexts &contexts = getThreadContexts();
  std::pair key(device, stream.handle);
  if (auto found = contexts.find(key);
      found != contexts.end() &&
      (device != kHost || found->second->maxThreads == wantedThreads))
    return found->second;
  if (contexts.size() >= kMaxContextsPerThread) {
    synchronizeAll();
    contexts.clear();
  }
  return contexts[key] = std::make_shared<Context>(device, std::move(stream));
}

void Context::synchronizeAll() {
  Contexts contexts = getThreadContexts();
  std::string errors;
  {
    Unlocked unlocked;
    for (const auto &[key, context] : contexts)
      if (txSynchronize(context->handle) != TxSuccess)
        errors.append(errors.empty() ? "" : "\n")
            .append(txContextError(context->handle));
  }
  if (!errors.empty())
    throw Error(errors);
}

void Context::setMaxThreads(int32_t count) { wantedThreads = count; }

void Context::check(TxStatus status) const {
  if (status != TxSuccess)
    throw Error(txContextError(handle));
}
