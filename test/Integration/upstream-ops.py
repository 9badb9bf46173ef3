# REQUIRES: numpy
# UNSUPPORTED: target-cuda && !libdevice
# RUN: %python %s %target %S/Inputs/written-in-place.mlir
"""Upstream ops give NumPy's results, written straight into the caller's memory."""

import sys
from pathlib import Path

import numpy as np
from harness import Batch, run

target, rng = sys.argv[1], np.random.default_rng(7)


def close(actual, expected):
    return np.allclose(actual, expected, rtol=16 * np.finfo(expected.dtype).eps, atol=0)


batch = Batch()
unary = {"cos": np.cos, "sin": np.sin, "floor": np.floor, "log": np.log, "tanh": np.tanh}
unary |= {"rsqrt": lambda x: 1 / np.sqrt(x), "log1p": np.log1p, "exp": np.exp}
for dtype in (np.float16, np.float32, np.float64):
    x, y = rng.uniform(0.1, 3, (2, 3, 21)).astype(dtype)
    for op, function in unary.items():
        batch.add(f"math.{op} {{0}} : {{result}}", [x], function(x), compare=close)
    for op, function in [
        ("math.powf", np.power),
        ("arith.mulf", np.multiply),
        ("arith.remf", np.fmod),
    ]:
        batch.add(f"{op} {{all}} : {{result}}", [x, y], function(x, y), True, close)
    batch.add(
        "math.isinf {0} : {t0}", [np.array([1, np.inf, np.nan], dtype)], np.array([0, 1, 0], bool)
    )

# What would trap, or be poison, has a defined result.
least = np.iinfo(np.int32).min
lhs, rhs = np.array([[7, -7, least, 5], [2, 2, -1, 0]], np.int32)
for op, expected in {
    "arith.divsi": [3, -3, least, 5],
    "arith.floordivsi": [3, -4, least, 5],
    "arith.remsi": [1, -1, 0, 0],
    "arith.shli": [28, -28, 0, 5],
    "math.ipowi": [49, 49, 0, 1],
}.items():
    batch.add(f"{op} {{all}} : {{result}}", [lhs, rhs], np.array(expected, np.int32))
floats = np.array([-1.5, 127.9, 128, np.nan], np.float32)
batch.add("arith.fptosi {0} : {t0} to {result}", [floats], np.array([-1, 127, 0, 0], np.int8))
assert batch.check(target).get("scratch allocations", 0) == 0

x, y = rng.uniform(-3, 3, (2, 5, 19)).astype(np.float32)
x[0, 0] = 0
polar = (x * np.cos(y) + 1j * x * np.sin(y)).astype(np.complex64)
expected = [polar, np.stack([x, y], 1), np.sign(x), (polar * polar.conj()).T, (x * y).ravel()]
program = Path(sys.argv[2]).read_text()
results, statistics = run(target, program, [x, y, polar], len(expected), "--statistics")
for actual, wanted in zip(results, expected):
    np.testing.assert_allclose(actual, wanted, rtol=1e-5, atol=1e-6)
if target != "reference":
    assert statistics["scratch allocations"] == 0, statistics
    assert statistics["kernels"] <= len(expected), statistics
