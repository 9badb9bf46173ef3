//===- Job.h - A loop nest, and named arguments ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_KERNEL_JOB_H
#define TENSORX_LIB_CODEGEN_KERNEL_JOB_H

#include "Codegen/Kernel/LoopNest.h"

namespace mlir::tx {

/// The members of a struct that goes into a kernel, each with its name.
using Fields = SmallVector<std::pair<StringRef, Index *>, 8>;

/// A nest for a kernel to run, and the other numbers that it needs. The host
/// sets each argument once, and the kernel gets it from the loaded job.
struct Job {
  void set(StringRef name, ArrayRef<Index> numbers);
  void set(StringRef name, const Index &number) { set(name, ArrayRef(number)); }
  /// A loop has a stride for each access of the nest.
  void setLoops(StringRef name, ArrayRef<Loop> loops);
  void setFields(const Fields &fields);

  ArrayRef<Index> getAll(StringRef name) const;
  Index get(StringRef name) const { return getAll(name).front(); }
  SmallVector<Loop, 2> getLoops(StringRef name) const;
  Loop getLoop(StringRef name) const { return getLoops(name).front(); }
  void getFields(const Fields &fields) const;

  /// Visits the numbers of the nest, with no name, and then the arguments.
  void forEachNumber(function_ref<void(StringRef, Index &)> visit);

  LoopNest nest;
  /// The names are literals.
  SmallVector<std::pair<StringRef, Shape>, 0> arguments = {};
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_KERNEL_JOB_H
