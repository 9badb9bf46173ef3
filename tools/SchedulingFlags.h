//===- SchedulingFlags.h - What tensor-run and tensor-compile share -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_TOOLS_SCHEDULINGFLAGS_H
#define TENSORX_TOOLS_SCHEDULINGFLAGS_H

#include "mlir/IR/Remarks.h"
#include "tensorx/Pipelines/Pipelines.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::tx {

struct SchedulingFlags {
  explicit SchedulingFlags(llvm::cl::OptionCategory &category)
      : category(category) {}

  /// Also turns on the remarks of `context`, if they are wanted.
  FailureOr<LoweringOptions> get(Target target, MLIRContext &context) const {
    if (remarks) {
      remark::RemarkCategories categories;
      categories.passed = ".*";
      if (failed(remark::enableOptimizationRemarks(
              context, nullptr,
              std::make_unique<remark::RemarkEmittingPolicyAll>(), categories,
              /*printAsEmitRemarks=*/true)))
        return failure();
    }
    LoweringOptions options;
    options.target = target;
    options.fullRankSolver = fullRankSolver;
    options.tuningFile = tuning;
    options.forcedSchedule = forcedSchedule;
    return options;
  }

  llvm::cl::OptionCategory &category;
  llvm::cl::opt<bool> fullRankSolver{
      "full-rank-solver",
      llvm::cl::desc("Compute every singular value for matrix_rank"),
      llvm::cl::cat(category)};
  llvm::cl::opt<std::string> tuning{
      "tuning", llvm::cl::value_desc("file"),
      llvm::cl::desc("Override thresholds (default: $TENSORX_TUNING)"),
      llvm::cl::cat(category)};
  llvm::cl::opt<std::string> forcedSchedule{
      "force-schedule", llvm::cl::value_desc("name"),
      llvm::cl::desc("Run this schedule wherever it is legal"),
      llvm::cl::cat(category)};
  llvm::cl::opt<bool> remarks{
      "remarks", llvm::cl::desc("Tell which schedule each op gets, and why"),
      llvm::cl::cat(category)};
};

} // namespace mlir::tx

#endif // TENSORX_TOOLS_SCHEDULINGFLAGS_H
