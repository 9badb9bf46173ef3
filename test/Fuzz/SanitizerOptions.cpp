//===- SanitizerOptions.cpp - Sanitizer defaults for the fuzzers ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// LLVM's allocators poison memory in inline code, and its uninstrumented
// library never unpoisons it. A failed allocation is an error, not a crash.
// NOLINTNEXTLINE(*-reserved-identifier, *-identifier-naming)
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:allocator_may_return_null=1";
}
