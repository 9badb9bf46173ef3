//===- Transfers.cpp - Moves across the bus -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A window that is rows of contiguous bytes on both sides takes one 2-D copy.
// Any other is packed where it lives, crosses through pinned memory, and is
// read from there. Either way, only the selected bytes cross.

#include "Codegen/Kernel/Elements.h"
#include "TxPlanToRuntime/Lowering.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::txplan;

static constexpr int64_t kMaxPitch = std::numeric_limits<int32_t>::max();

namespace {
/// Rows of contiguous bytes: access 0 is the destination, and 1 the source.
struct Rows {
  Shape bases;
  Loop loop;
  Index rowBytes;
};

class TransferLowering {
public:
  TransferLowering(ImplicitLocOpBuilder &b, HostModule &host, Value dest)
      : b(b), host(host), dest(dest), memory(getMemory(dest)) {}

  bool isForeign(const Source &source) const {
    return isa<MemRefType>(source.buffer.getType()) &&
           getMemory(source.buffer) != memory;
  }

  void lower(const Piece &piece) {
    emitIf(b, !isEmpty(piece.sizes), [&] {
      if (llvm::any_of(piece.sources, [&](const Source &source) {
            return source.isGathered() && isForeign(source);
          }))
        return emitOverThere(piece);
      if (!piece.isMove())
        return emitStaged(piece);
      auto [isDirect, rows] = matchRows(piece);
      emitIf(
          b, isDirect, [&, rows = rows] { emitCopy(rows); },
          [&] { emitStaged(piece); });
    });
  }

private:
  std::pair<Condition, Rows> matchRows(const Piece &piece) {
    int64_t bytes = getStorageBytes(getElementTypeOrSelf(dest));
    // The bytes of an element, as one more loop, make a column a 2-D copy too.
    LoopNest nest = getLoopNest(b, piece, dest);
    nest.loops.push_back({bytes, {1, 1}});
    nest.collapse();
    Loop row = nest.takeLoop(nest.loops.size() - 1);
    Loop rows = nest.takeLoop(nest.loops.size() - 1);
    Condition isDirect = nest.countPoints() == 1;
    for (auto [step, pitch] : llvm::zip(row.strides, rows.strides))
      isDirect =
          isDirect & ((row.size == 1) | (step == 1)) &
          ((rows.size == 1) | ((pitch >= row.size) & (pitch <= kMaxPitch)));
    return {isDirect, {nest.bases, rows, row.size}};
  }

  void emitCopy(const Rows &rows) {
    host.call(b, "txTransfer",
              {toWord(b, toRuntime(memory)), toPointer(b, rows.bases[0]),
               toWord(b, rows.loop.strides[0]), toPointer(b, rows.bases[1]),
               toWord(b, rows.loop.strides[1]), toWord(b, rows.rowBytes),
               toWord(b, rows.loop.size)});
  }

  /// Appends the address to `buffers`.
  Value allocate(Memory side, Type type, const Shape &sizes, Shape &buffers) {
    buffers.push_back(host.allocate(
        b, side == Memory::Device ? TxMemoryDevice : TxMemoryPinned,
        product(sizes), getStorageBytes(type)));
    auto memref = MemRefType::get(
        SmallVector<int64_t>(sizes.size(), ShapedType::kDynamic), type,
        AffineMap(), b.getAttr<MemoryAttr>(side));
    return createBuffer(b, memref,
                        {buffers.back(), sizes, getContiguousStrides(sizes)});
  }

  /// A gather runs where its source lives, and only its result crosses.
  void emitOverThere(const Piece &piece) {
    Shape buffers;
    Value result =
        allocate(memory == Memory::Host ? Memory::Device : Memory::Host,
                 getElementTypeOrSelf(dest), piece.sizes, buffers);
    Piece gather = piece, move = getCopyPiece(result, piece.sizes);
    std::swap(gather.dest, move.dest);
    TransferLowering(b, host, result).emitStaged(gather);
    lower(move);
    host.release(b, buffers.front());
  }

  /// Returns the source on this side, and appends the buffers that hold it.
  Source stage(const Source &source, const Shape &trips, Shape &buffers) {
    // An element that is read many times still crosses only once.
    unsigned numLoops = trips.size();
    Shape sizes;
    Window spread;
    for (unsigned loop = 0; loop < numLoops; ++loop) {
      Condition moves = false;
      for (const Coordinate &coordinate : source.window)
        moves = moves | (coordinate.steps[loop] != 0);
      sizes.push_back(select(moves, trips[loop], 1));
      spread.push_back(
          Coordinate::along(loop, numLoops, 0, select(moves, 1, 0)));
    }
    Type type = getElementTypeOrSelf(source.buffer);
    Index count = product(sizes);
    Value there = allocate(getMemory(source.buffer), type, sizes, buffers);
    Value here = allocate(memory, type, sizes, buffers);
    createAssemble(b, there,
                   Piece{sizes, getIdentityWindow(numLoops), {source}},
                   Coverage::Whole);
    emitCopy({{buffers.back(), buffers.end()[-2]},
              {1, {0, 0}},
              count * getStorageBytes(type)});
    return {here, spread};
  }

  void emitStaged(Piece piece) {
    Shape buffers;
    for (Source &source : piece.sources)
      if (isForeign(source))
        source = stage(source, piece.sizes, buffers);
    createAssemble(b, dest, piece, Coverage::Partial);
    for (const Index &buffer : buffers)
      host.release(b, buffer);
  }

  ImplicitLocOpBuilder &b;
  HostModule &host;
  Value dest;
  Memory memory;
};
} // namespace

void tx::lowerTransfers(ImplicitLocOpBuilder &b, HostModule &host,
                        AssembleOp op) {
  TransferLowering lowering(b, host, op.getDest());
  if (llvm::none_of(op.getSources(), [&](Value buffer) {
        return lowering.isForeign({buffer, {}});
      }))
    return;
  Pieces local;
  for (const Piece &piece : getPieces(b, op)) {
    if (llvm::any_of(piece.sources, [&](const Source &source) {
          return lowering.isForeign(source);
        }))
      lowering.lower(piece);
    else
      local.push_back(piece);
  }
  if (!local.empty())
    createAssemble(b, op.getDest(), local, Coverage::Partial);
  op.erase();
}
