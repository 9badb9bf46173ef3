# REQUIRES: numpy
# UNSUPPORTED: target-reference
# RUN: env PYTHONPATH=%S/Inputs:%S/../Support %python %s %target
"""Long and deep programs compile in about linear time, and still update in place."""

import resource
import subprocess
import sys

import large_programs as programs
import numpy as np
from harness import own_share, run

target = sys.argv[1]
SIZES = {
    programs.nested_loops: 196,
    programs.nested_branches: 196,
    programs.cases: 196,
    programs.updates_in_a_loop: 1000,
    programs.branches_in_a_loop: 400,
    programs.loops_in_a_loop: 400,
    programs.updates_in_a_branch: 1000,
    programs.arithmetic: 8000,
}


def time_lowering(program):
    """The processor's time, which other tests do not stretch."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    command = ["tensor-opt", "--tx-lower-to-cpu", "--mlir-disable-threading", "-o", "/dev/null"]
    subprocess.run(command, input=program, text=True, check=True, timeout=100)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


x = np.arange(1000, dtype=np.int32)
for make, size in own_share(SIZES.items()):
    if target == "cpu":
        short, long = (time_lowering(programs.write(make(n)[0])) for n in (size // 4, size))
        assert long < 10 * short + 2, f"{make.__name__}: {short:.2f} s, and then {long:.2f} s"
    for size, mark in [(13, ""), (30, "{tx.in_place = 0, tx.strided}")]:
        (lines, model), n = make(size), size - 3
        flags = f"--input={n}", "--statistics"
        (result,), statistics = run(
            target, programs.write(lines, mark), [x, np.int32(1)], 1, *flags
        )
        assert np.array_equal(result, model(x, n)), make.__name__
        if target == "cpu" and make is not programs.arithmetic:
            assert statistics["peak scratch bytes"] < x.nbytes, (make.__name__, mark, statistics)

calls = [f"%r{k} = func.call @same(%x) : ({programs.T}) -> {programs.T}" for k in range(40000)]
callee = f"func.func private @same(%x: {programs.T}) -> {programs.T} {{ return %x : {programs.T} }}"
short, long = (time_lowering(programs.write(calls[:n]) + callee) for n in (10000, 40000))
assert long < 10 * short + 2, f"calls: {short:.2f} s, and then {long:.2f} s"
