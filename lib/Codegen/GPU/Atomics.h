//===- Atomics.h - Combines an update into shared slots -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_LIB_CODEGEN_GPU_ATOMICS_H
#define TENSORX_LIB_CODEGEN_GPU_ATOMICS_H

#include "Codegen/GPU/Launcher.h"
#include "Codegen/Host/Scatter.h"

namespace mlir::tx {

Value emitAtomic(ImplicitLocOpBuilder &b, LLVM::AtomicBinOp kind, Value pointer,
                 Value operand);

/// A store that others may make to the same word. It costs no more than a plain
/// one, and one of them wins.
void emitRacingStore(ImplicitLocOpBuilder &b, Value pointer, Value word);

/// Whether compare-and-swap can take a sum on every chip.
inline bool fitsAtomics(const Scatter &scatter) {
  return scatter.getSumBits().getWidth() <= 64;
}

/// Does what a scatter's combiner does, atomically.
class AtomicCombiner {
public:
  enum class Place : uint8_t { Global, Shared };

  AtomicCombiner(ImplicitLocOpBuilder &b, const Scatter &scatter,
                 const Chip &chip, Place place);

  /// What a slot must be. Compare-and-swap on a byte or a half touches its
  /// whole word, which may lie past the end of a buffer, so that is at least a
  /// word.
  IntegerType getWord() const { return word; }
  /// Then the slots cannot be those of the destination.
  bool widens() const { return word != scatter.getBits(); }
  /// Whether updates of one slot that meet must nearly all try again. Those of
  /// a minimum or a maximum soon find that they change nothing.
  bool retries() const;
  /// Whether one instruction can combine a run of 16 bytes.
  bool hasRuns() const;

  /// From a sum to a word.
  Value widen(Value bits) const;
  /// `update` is a sum's bits, or a run.
  void combine(Value pointer, Value update) const;

private:
  void combineBySwap(Value pointer, Value update) const;
  void combineRun(Value pointer, Value run) const;
  Condition isSafeToAdd(Value update) const;

  ImplicitLocOpBuilder &b;
  const Scatter &scatter;
  const Chip &chip;
  Type type;
  /// The instruction that does what the combiner does, if there is one.
  std::optional<LLVM::AtomicBinOp> native;
  IntegerType word;
};

} // namespace mlir::tx

#endif // TENSORX_LIB_CODEGEN_GPU_ATOMICS_H
