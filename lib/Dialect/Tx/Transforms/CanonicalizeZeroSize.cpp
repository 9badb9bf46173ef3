//===- CanonicalizeZeroSize.cpp - The zero-size pass ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tensorx/Dialect/Tx/IR/Patterns.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"
#include "tensorx/Dialect/Tx/Transforms/Passes.h"

namespace mlir::tx {
#define GEN_PASS_DEF_CANONICALIZEZEROSIZEPASS
#include "tensorx/Dialect/Tx/Transforms/Passes.h.inc"

namespace {
struct CanonicalizeZeroSize
    : impl::CanonicalizeZeroSizePassBase<CanonicalizeZeroSize> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateZeroSizePatterns(patterns);
    // Top-down, a producer leaves its guards before its user can orphan it.
    auto config =
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
    // The IR is valid whether or not the rewrites converge.
    (void)applyPatternsGreedily(getOperation(), std::move(patterns), config);
  }
};
} // namespace
} // namespace mlir::tx
