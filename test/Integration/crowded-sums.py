# REQUIRES: numpy
# RUN: %python %s %target
"""Reductions of many updates into few slots stay as close to f64's as docs/limits.md says."""

import sys

import ml_dtypes
import numpy as np
import schedules
from harness import DTYPES, Batch, own_share

target = sys.argv[1]
OP = "tx.put_along_axis axis(0) reduce(%s) {all} {{%s}} : {signature}"
# Of the destination and of the indices: a histogram, shared rows, and lines side by side.
LAYOUTS = [((3,), (9000,)), ((4, 24), (4000, 1)), ((2, 5), (1500, 5))]


def add_case(rng, batch, name, reduce):
    shape, index_shape = LAYOUTS[rng.integers(len(LAYOUTS))]
    flag = rng.choice(["", "", "deterministic", "include_self = false"])
    indices, updates = rng.integers(0, shape[0], index_shape), (index_shape[0], *shape[1:])
    # No terms cancel, so the error is relative to the result.
    low, high = (0.99, 1.01) if reduce == "mul" else (0, 2)
    unit = 1 + 1j if "complex" in name else 1
    dest, values = (
        (rng.uniform(low, high, s) * unit).astype(DTYPES[name]) for s in (shape, updates)
    )
    wide = np.complex128 if "complex" in name else np.float64
    exact = schedules.put(
        dest.astype(wide), indices, values.astype(wide), 0, reduce, "self" not in flag
    )
    own = float(ml_dtypes.finfo(dest.dtype).eps)
    # Roundings of the running value add up like a random walk. The narrow types get one more.
    bound = own / 2 + 4 * np.sqrt(len(indices)) * min(own, 2**-23)

    def is_close(actual, _):
        return np.all(abs(actual.astype(wide) - exact) <= bound * abs(exact))

    batch.add(OP % (reduce, flag), [dest, indices, values], dest, rng.random() < 0.2, is_close)


for seed, name in own_share(
    enumerate(["f16", "bf16", "f32", "f64", "complex<f32>", "complex<f64>"])
):
    rng, batch = np.random.default_rng(seed), Batch()
    for reduce in ["add"] * 3 if "complex" in name else ["add", "mean", "mul"] * 3:
        add_case(rng, batch, name, reduce)
    batch.check(target)

batch = Batch()
for name, count in [("bf16", 1024), ("f16", 4096)]:
    ones = np.ones(count, DTYPES[name])
    for flag in ("", "deterministic"):
        batch.add(OP % ("add", flag), [0 * ones[:1], np.zeros(count, int), ones], count * ones[:1])
batch.check(target)

# One f32 sum would stop at 2^24, on however many threads.
for threads in (1, 2) if target == "cpu" else ():
    for one, dynamic in [
        (np.float32([1]), False),
        (np.float32([1]), True),
        (np.complex64([1j]), True),
    ]:
        batch, operands = Batch(), [0 * one, np.zeros(40_000_000, np.int8), one]
        batch.add(OP % ("add", ""), operands, 40_000_000 * one, dynamic)
        batch.check(target, f"--max-threads={threads}")
