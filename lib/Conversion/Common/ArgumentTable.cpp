//===- ArgumentTable.cpp - What one kernel call is given ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/ArgumentTable.h"

using namespace mlir;
using namespace mlir::tx;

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

//===----------------------------------------------------------------------===//
// PieceGroup
//===----------------------------------------------------------------------===//

/// For more dynamic pieces than this, the kernel collapses its own nest, so
/// that the host code for each piece stays short.
static constexpr size_t kMaxCollapsedOnHost = 16;

PieceGroup::PieceGroup(const txplan::Piece &piece, Value dest)
    : body(piece.body), types{txplan::getBodyType(dest.getType())},
      counters{false}, captures(piece.body) {
  for (const txplan::Source &source : piece.sources) {
    types.push_back(txplan::getBodyType(source.buffer.getType()));
    counters.push_back(source.buffer.getType().isIndex());
  }
}

SmallVector<PieceGroup, 0> PieceGroup::collect(ImplicitLocOpBuilder &b,
                                               txplan::AssembleOp op) {
  SmallVector<PieceGroup, 0> groups;
  std::optional<size_t> moves;
  for (const txplan::Piece &piece : getPieces(b, op)) {
    if (llvm::any_of(piece.sizes, [](const Index &size) {
          return size.getConstant().value_or(1) <= 0;
        }))
      continue;
    size_t position = piece.isMove() && moves ? *moves : groups.size();
    if (position == groups.size())
      groups.push_back(PieceGroup(piece, op.getDest()));
    if (piece.isMove())
      moves = position;
    PieceGroup &group = groups[position];
    group.jobs.push_back(
        {getLoopNest(b, piece, op.getDest()), group.captures.pack(b)});
  }
  for (PieceGroup &group : groups)
    group.unify();
  return groups;
}

void PieceGroup::unify() {
  isCollapsed =
      jobs.size() <= kMaxCollapsedOnHost ||
      llvm::all_of(jobs, [](const Job &job) { return job.nest.isStatic(); });
  size_t numLoops = 0;
  for (Job &job : jobs) {
    if (isCollapsed)
      job.nest.collapse();
    numLoops = std::max(numLoops, job.nest.loops.size());
  }
  for (Job &job : jobs)
    job.nest.padTo(numLoops);
}

void PieceGroup::enter(ImplicitLocOpBuilder &b, Job &job) {
  if (!isCollapsed)
    job.nest.collapse();
  captured = captures.unpack(b, job.extras);
}

Value PieceGroup::emitBody(ImplicitLocOpBuilder &b, ValueRange bits) const {
  if (isMove())
    return bits.front();
  SmallVector<Value> elements;
  for (auto [value, type] : llvm::zip_equal(bits, llvm::drop_begin(types)))
    elements.push_back(fromBits(b, value, type));
  return toBits(b, txplan::inlineBody(b, *body, elements, captured));
}

Value PieceGroup::loadSource(ImplicitLocOpBuilder &b, const Cursor &cursor,
                             unsigned access) const {
  return isCounter(access) ? toWord(b, cursor.getNumber(access))
                           : cursor.load(access, getBits(access));
}

void PieceGroup::emitPoint(ImplicitLocOpBuilder &b,
                           const Cursor &cursor) const {
  SmallVector<Value> bits;
  for (unsigned access = 1; access < getNumAccesses(); ++access)
    bits.push_back(loadSource(b, cursor, access));
  cursor.store(0, emitBody(b, bits));
}
