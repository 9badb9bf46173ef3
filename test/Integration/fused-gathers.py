# REQUIRES: numpy
# UNSUPPORTED: target-reference
# RUN: %python %s %target %S/Inputs/fused-gathers.mlir

"""Gathers, computed indices and masks take no temporary, and little crosses the bus."""

import sys
from pathlib import Path

import numpy as np
from harness import run

target, program = sys.argv[1], Path(sys.argv[2]).read_text()
rng = np.random.default_rng(11)
x, out = (rng.integers(-3, 4, (300, 64)).astype(np.float32) for _ in "xo")
w, (source, dest) = np.float32(rng.integers(-2, 3, 9000)), rng.integers(300, size=(2, 9000))


def check(entry, inputs, expected, scratch=0, crossing=0):
    (result,), statistics = run(target, program, inputs, 1, f"--entry={entry}", "--statistics")
    np.testing.assert_array_equal(result, expected)
    assert statistics["peak scratch bytes"] <= scratch, (entry, statistics)
    assert statistics["transferred bytes"] <= crossing, (entry, statistics)


def propagate(total):
    total = total.copy()
    np.add.at(total, dest, w[:, None] * x[source])
    return total


# The messages would take 256 bytes for each edge. A GPU may sort the edges.
check("layer", [out, x, w, source, dest], propagate(out), scratch=32 * len(w))
check("own_layer", [x, w, source, dest], propagate(x), scratch=32 * len(w) + x.nbytes)
check("joined", [x, source - 300, dest], -np.hstack([x[source - 300 + dest, ::-1], x[dest]]))
table, order = rng.permutation(300), rng.permutation(300)
check("by_table", [out, table, order, x], x[np.argsort(table[order])])
check("drop_nans", [np.where(x < 0, np.nan, x)], np.maximum(x, 0))
check("decode", [x, np.int64(-1), out[0]], np.vstack([x[:-1], out[0]]))
filled = x.copy()
filled[7, out[0] > 0] = 9
check("fill_row", [x, np.int64(7), out[0] > 0], filled)
few = source[:5]
check(
    "host_table", [x, few], x[few], scratch=2 * x[few].nbytes, crossing=x[few].nbytes + few.nbytes
)
