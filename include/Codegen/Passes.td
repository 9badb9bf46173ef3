//===- Passes.td - Passes that steer code generation ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_CODEGEN_PASSES_TD
#define TENSORX_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def TunePass : Pass<"txplan-tune", "::mlir::ModuleOp"> {
  let summary = "Settle the thresholds, and the schedule that is forced";
  let description = [{
    Starts from the defaults for the families of `cpu` and `chip`, and applies
    the tuning file, or else the one that `TENSORX_TUNING` names. What differs
    from the general defaults stays in attributes of the module, until
    `--txplan-emit-entry-points`. Run it before `--convert-txplan-to-runtime`.
  }];
  let options = [
    Option<"tuning", "tuning", "std::string", "",
           "A file that overrides thresholds">,
    Option<"forceSchedule", "force-schedule", "std::string", "",
           "The schedule to run wherever it is legal">,
    Option<"cpu", "cpu", "std::string", "", 
           "LLVM's name of a CPU, or native. Any other has the general defaults">,
    Option<"chip", "chip", "std::string", "", "A GPU, such as sm_90">,
    Option<"tuningText", "tuning-text", "std::string", "",
           "What the file holds, if it has been read already">
  ];
}

#endif // TENSORX_CODEGEN_PASSES_TD
