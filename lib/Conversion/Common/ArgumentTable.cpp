//===- ArgumentTable.cpp - What one kernel call is given ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/ArgumentTable.h"

using namespace mlir;
using namespace mlir::tx;

void Job::push(const Loop &loop) {
  extras.append(loop.strides);
  extras.push_back(loop.size);
}

Loop Job::pop() {
  Loop loop = {extras.pop_back_val(), {}};
  loop.strides.assign(extras.end() - nest.bases.size(), extras.end());
  extras.pop_back_n(loop.strides.size());
  return loop;
}

/// Visits the numbers of `job`, ending with its extras.
static void forEachNumber(Job &job, function_ref<void(Index &)> visit) {
  llvm::for_each(job.nest.bases, visit);
  for (Loop &loop : job.nest.loops) {
    visit(loop.size);
    llvm::for_each(loop.strides, visit);
  }
  llvm::for_each(job.extras, visit);
}

ArgumentTable::ArgumentTable(ArrayRef<Job> jobs) : form(jobs.front()) {
  for (Job job : jobs) {
    Shape &row = rows.emplace_back();
    forEachNumber(job, [&](Index &number) { row.push_back(number); });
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

Index ArgumentTable::load(ImplicitLocOpBuilder &b, Value table,
                          const Index &job, size_t column) const {
  if (columns[column].kind == Column::Kind::Constant)
    return rows.front()[column];
  return loadWord(b, table, getWord(columns[column], job));
}

Job ArgumentTable::load(ImplicitLocOpBuilder &b, Value table,
                        const Index &job) const {
  Job loaded = form;
  size_t column = 0;
  forEachNumber(loaded,
                [&](Index &number) { number = load(b, table, job, column++); });
  return loaded;
}

Index ArgumentTable::loadLast(ImplicitLocOpBuilder &b, Value table,
                              const Index &job) const {
  return load(b, table, job, columns.size() - 1);
}
