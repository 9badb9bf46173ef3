//===- Tool.cpp - What the command-line tools share -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Support/Tool.h"

#include "tensorx/Support/Array.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <pthread.h>
#include <unistd.h>

using namespace mlir;

/// Safe to call from a signal handler, and with no memory left.
[[noreturn]] static void exitWithError(StringRef message) {
  for (StringRef part : {StringRef("error: "), message, StringRef("\n")})
    if (write(STDERR_FILENO, part.data(), part.size()) < 0)
      break;
  llvm::sys::RunInterruptHandlers();
  _exit(1);
}

static uintptr_t stackLimit;
static struct sigaction crashAction;

/// MLIR's parser, printer and verifier recurse without a limit of their own.
static void handleFault(int signal, siginfo_t *fault, void *) {
  constexpr uintptr_t kReach = uintptr_t(1) << 20;
  auto address = reinterpret_cast<uintptr_t>(fault->si_addr);
  if (address + kReach > stackLimit && address < stackLimit + kReach)
    exitWithError("the input nests too deeply for the stack");
  sigaction(signal, &crashAction, nullptr);
}

void tx::installErrorHandlers() {
  // A write past `ulimit -f` then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool) { exitWithError(reason); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitWithError("out of host memory"); });

  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return;
  void *lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  stackLimit = reinterpret_cast<uintptr_t>(lowest);
  struct sigaction action = {};
  action.sa_sigaction = handleFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &crashAction);
}

int tx::reportError(llvm::Error error) {
  std::string message = toString(std::move(error));
  llvm::errs() << (StringRef(message).contains(": error: ") ? "" : "error: ")
               << message << '\n';
  return 1;
}

void tx::hideOptions(ArrayRef<StringRef> shown) {
  auto &options = llvm::cl::getRegisteredOptions();
  // An option may have many names, as the list of passes does.
  llvm::SmallPtrSet<llvm::cl::Option *, 32> kept;
  for (StringRef name : shown)
    kept.insert(options.lookup(name));
  for (StringRef name : {"help", "help-hidden", "version"})
    kept.insert(options.lookup(name));
  for (llvm::cl::Option *option : llvm::make_second_range(options))
    if (!kept.contains(option) &&
        option->getOptionHiddenFlag() == llvm::cl::NotHidden)
      option->setHiddenFlag(llvm::cl::Hidden);
}

llvm::Error tx::parseCommandLine(int argc, char **argv, StringRef overview) {
  if (!llvm::cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs()))
    return makeError("invalid command line: see --help");
  return llvm::Error::success();
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
tx::openSource(StringRef path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return makeError("cannot open ", path, ": ", file.getError().message());
  return decodeSource(std::move(*file));
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
tx::decodeSource(std::unique_ptr<llvm::MemoryBuffer> file) {
  StringRef text = file->getBuffer(), name = file->getBufferIdentifier();
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
    return makeError(name, " is UTF-16: save it as UTF-8");
  if (text.consume_front("\xef\xbb\xbf"))
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  return file;
}
