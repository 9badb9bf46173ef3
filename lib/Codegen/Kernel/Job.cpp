//===- Job.cpp - A loop nest, and named arguments -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/Job.h"

using namespace mlir;
using namespace mlir::tx;

void Job::set(StringRef name, ArrayRef<Index> numbers) {
  if (llvm::is_contained(llvm::make_first_range(arguments), name))
    llvm::reportFatalInternalError("the kernel argument '" + name +
                                   "' is set twice");
  arguments.emplace_back(name, numbers);
}

void Job::setLoops(StringRef name, ArrayRef<Loop> loops) {
  Shape numbers;
  for (const Loop &loop : loops) {
    numbers.push_back(loop.size);
    numbers.append(loop.strides);
  }
  set(name, numbers);
}

void Job::setFields(const Fields &fields) {
  for (auto [name, number] : fields)
    set(name, *number);
}

ArrayRef<Index> Job::getAll(StringRef name) const {
  for (const auto &[own, numbers] : arguments)
    if (own == name)
      return numbers;
  llvm::reportFatalInternalError("the kernel argument '" + name +
                                 "' is not set");
}

SmallVector<Loop, 2> Job::getLoops(StringRef name) const {
  SmallVector<Loop, 2> loops;
  size_t count = nest.bases.size();
  for (ArrayRef<Index> left = getAll(name); !left.empty();
       left = left.drop_front(count + 1))
    loops.push_back({left.front(), Shape(left.slice(1, count))});
  return loops;
}

void Job::getFields(const Fields &fields) const {
  for (auto [name, number] : fields)
    *number = get(name);
}

void Job::forEachNumber(function_ref<void(StringRef, Index &)> visit) {
  auto visitAll = [&](StringRef name, MutableArrayRef<Index> numbers) {
    for (Index &number : numbers)
      visit(name, number);
  };
  visitAll({}, nest.bases);
  for (Loop &loop : nest.loops) {
    visitAll({}, loop.size);
    visitAll({}, loop.strides);
  }
  for (auto &[name, numbers] : arguments)
    visitAll(name, numbers);
}
