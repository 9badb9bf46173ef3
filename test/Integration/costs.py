# REQUIRES: numpy
# UNSUPPORTED: target-reference
# RUN: %python %s %target %S/Inputs/costs.mlir
"""What an update costs does not grow with the tensor, nor compile time steeply with a chain."""

import os
import sys
from pathlib import Path

import cases
import numpy as np
import schedules
from harness import Batch, run

target, program = sys.argv[1], Path(sys.argv[2]).read_text()
rng = np.random.default_rng(9)
x = rng.integers(-9, 9, 100000, np.int16)


def check(entry, inputs, expected, scratch=0, crossing=0, source=program):
    (result,), statistics = run(target, source, inputs, 1, f"--entry={entry}", "--statistics")
    np.testing.assert_array_equal(result, expected)
    assert statistics["peak scratch bytes"] <= scratch, (entry, statistics)
    assert statistics["transferred bytes"] <= crossing, (entry, statistics)


check("stack", [x], np.stack([x * x, x + x], 1))
check("square_in_loop", [x, np.int64(2)], x**4)
check("reset_in_loop", [x, -x, np.int64(3), np.bool_(False)], np.r_[[7, 7, 7], x[3:]])
check("reset_in_loop", [x, -x, np.int64(1), np.bool_(True)], -x)
check("exchange", [x, np.int64(5)], np.r_[x[5], x[1:5], 7, x[6:]], scratch=2)
hit = np.arange(3)
check("concat_of_puts", [x, hit], np.tile(np.r_[x[:3] + 7, x[3:]], 2), scratch=2)
check("to_host", [x], x * x + x, scratch=x.nbytes, crossing=x.nbytes)
check("from_host", [x, -x, np.bool_(False)], np.r_[7, x[1:]])

# Few updates of many slots go through hash tables, with collisions and repeats.
indices = rng.choice(rng.integers(-x.size, x.size, 150), 200)
for reduce in ("assign", "mean", "amax"):
    expected = cases.put(x, indices, x[:200], 0, reduce, True)
    source = program.replace("reduce(assign)", f"reduce({reduce})")
    check("put", [x, indices, x[:200]], expected, scratch=200 * 40, source=source)
batch, rows = Batch(), x.reshape(2000, 50)
for shape in [(40, 1), (40, 50)]:
    indices = rng.choice(rng.integers(0, 2000, 30), shape)
    for reduce in ("assign", "mean"):
        op = f"tx.put_along_axis axis(0) reduce({reduce}) {{all}} : {{signature}}"
        expected = cases.put(rows, indices, rows[:40], 0, reduce, True)
        batch.add(op, [rows, indices, rows[:40]], expected, dynamic=len(set(shape)) > 1)
# A table of all slots would take 8 bytes for each.
assert batch.check(target, "--statistics")["peak scratch bytes"] < rows.size * 4

# Scratch follows the indices and the destination, and not the 800 MB of updates.
assert (
    schedules.wide_sums("i32", False).check(target, "--statistics")["peak scratch bytes"] < 12 << 20
)


def chain(length, step):
    steps = "\n".join(step.format(old=f"%x{n}", new=f"%x{n + 1}", n=n) for n in range(length))
    return f"""!t = tensor<?xi16>
func.func @main(%x0: !t {{tx.in_place = 0}}, %c: i1) -> !t {{
%v = arith.constant dense<7> : tensor<i16>
{steps}
return %x{length} : !t
}}"""


index = "%i{n} = arith.constant dense<{n}> : tensor<1xi32>\n"
update = "tx.set_value %v into {old}[{n}] : tensor<i16> into !t"
branch = "scf.if %c -> !t {{ %u = " + update + " scf.yield %u : !t }} "
branch += "else {{ scf.yield {old} : !t }}"
scatter = "tx.put_along_axis axis(0) {old}, %i{n}, %v : (!t, tensor<1xi32>, tensor<i16>) -> !t"


def time_chain(length, step):
    """Processor time, which other work on the machine changes little."""
    source, start = chain(length, index + "{new} = " + step), os.times().children_user
    expected = np.r_[[7] * length, x[length:]]
    check("main", [x, np.bool_(True)], expected, scratch=5 * length, source=source)
    return os.times().children_user - start


# Upstream's bufferization alone is cubic, and would take 64 times as long.
for length, step in [(1200, update), (320, branch), (480, scatter)]:
    short, long = time_chain(length // 4, step), time_chain(length, step)
    assert long < 16 * short, (step, short, long)
