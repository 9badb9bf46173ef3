# REQUIRES: plugin
# RUN: %python %s %t
"""Stock mlir-opt, which has every upstream dialect and model, lowers as tensor-opt does."""

from embedding import ROOT, enter_scratch, run, snippets

enter_scratch()
(command,) = snippets("plugin.md", "Stock mlir-opt")
# Only Debian's name has the suffix.
assert ".target sm_90" in run("sh", "-ec", command.replace("mlir-opt-22", "mlir-opt"))

loads = [f"--load-{kind}-plugin=build/lib/TensorXPlugin.so" for kind in ("dialect", "pass")]
programs = sorted(ROOT.glob("examples/*.mlir"))
assert programs
for program in programs:
    for target in ("cpu", "gpu", "cuda", "cuda-emulated"):
        arguments = [f"--pass-pipeline=builtin.module(tx-lower-to-{target})", program]
        assert run("mlir-opt", *loads, *arguments) == run("tensor-opt", *arguments), arguments
