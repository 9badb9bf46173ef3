//===- ArgumentTable.h - What one kernel call is given --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_HOST_ARGUMENTTABLE_H
#define TENSORX_LIB_CODEGEN_HOST_ARGUMENTTABLE_H

#include "Codegen/Kernel/Elements.h"
#include "Codegen/Kernel/Job.h"

namespace mlir::tx {

/// Lays out jobs of one form as an array of words. A number that is the same
/// constant in all jobs takes no room, since it is compiled into the kernel.
/// One that all jobs share takes one word, and the others one for each job. So
/// the size of a kernel does not depend on how many jobs it runs.
class ArgumentTable {
public:
  explicit ArgumentTable(ArrayRef<Job> jobs);

  int64_t getNumJobs() const { return rows.size(); }
  int64_t getNumWords() const { return numShared + getNumJobs() * numOwn; }

  void store(ImplicitLocOpBuilder &b, Value table) const;
  Job load(ImplicitLocOpBuilder &b, Value table, const Index &job) const;
  /// Loads only the argument `name`, which is one number.
  Index load(ImplicitLocOpBuilder &b, Value table, const Index &job,
             StringRef name) const;

private:
  struct Column {
    enum class Kind : uint8_t { Constant, Shared, Own } kind;
    int64_t word;
  };

  Index getWord(const Column &column, const Index &job) const;
  Index loadColumn(ImplicitLocOpBuilder &b, Value table, const Index &job,
                   size_t column) const;

  Job form;
  SmallVector<Shape, 0> rows;
  SmallVector<Column> columns;
  SmallVector<StringRef> names;
  int64_t numShared = 0, numOwn = 0;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_HOST_ARGUMENTTABLE_H
