//===- ArgumentTable.cpp - What one kernel call is given ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Host/ArgumentTable.h"

using namespace mlir;
using namespace mlir::tx;

ArgumentTable::ArgumentTable(ArrayRef<Job> jobs) : form(jobs.front()) {
  form.forEachNumber([&](StringRef name, Index &) { names.push_back(name); });
  for (Job job : jobs) {
    Shape &row = rows.emplace_back();
    job.forEachNumber([&](StringRef, Index &number) { row.push_back(number); });
  }
  for (size_t column = 0; column < rows.front().size(); ++column) {
    const Index &first = rows.front()[column];
    if (llvm::any_of(rows, [&](const Shape &row) {
          return !row[column].isSameAs(first);
        }))
      columns.push_back({Column::Kind::Own, numOwn++});
    else if (!first.isConstant())
      columns.push_back({Column::Kind::Shared, numShared++});
    else
      columns.push_back({Column::Kind::Constant, 0});
  }
}

Index ArgumentTable::getWord(const Column &column, const Index &job) const {
  if (column.kind == Column::Kind::Shared)
    return column.word;
  return job * numOwn + (numShared + column.word);
}

void ArgumentTable::store(ImplicitLocOpBuilder &b, Value table) const {
  for (int64_t job = 0; job < getNumJobs(); ++job)
    for (auto [column, number] : llvm::zip(columns, rows[job]))
      if (column.kind == Column::Kind::Own ||
          (column.kind == Column::Kind::Shared && job == 0))
        storeWord(b, table, getWord(column, job), number);
}

Index ArgumentTable::loadColumn(ImplicitLocOpBuilder &b, Value table,
                                const Index &job, size_t column) const {
  if (columns[column].kind == Column::Kind::Constant)
    return rows.front()[column];
  return loadWord(b, table, getWord(columns[column], job));
}

Job ArgumentTable::load(ImplicitLocOpBuilder &b, Value table,
                        const Index &job) const {
  Job loaded = form;
  size_t column = 0;
  loaded.forEachNumber([&](StringRef, Index &number) {
    number = loadColumn(b, table, job, column++);
  });
  return loaded;
}

Index ArgumentTable::load(ImplicitLocOpBuilder &b, Value table,
                          const Index &job, StringRef name) const {
  return loadColumn(b, table, job, llvm::find(names, name) - names.begin());
}
