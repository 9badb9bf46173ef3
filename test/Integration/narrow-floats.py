# REQUIRES: numpy
# RUN: %python %s %target
"""Conversions of bf16 and fp8, and arithmetic on them, on every code against ml_dtypes."""

import sys

import numpy as np
from harness import DTYPES, Batch


def same_numbers(actual, expected):
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    same = (actual == expected) & (np.signbit(actual) == np.signbit(expected))
    return (same | (np.isnan(actual) & np.isnan(expected))).all()


np.seterr(all="ignore")
batch = Batch()
for name in ("f8E4M3FN", "f8E5M2", "bf16"):
    dtype = np.dtype(DTYPES[name])
    codes = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    wide = codes.astype(np.float32)
    batch.add("arith.extf {0} : {t0} to {result}", [codes], wide, compare=same_numbers)

    # Each value, each tie between neighbours, and the floats on either side of those.
    finite = np.unique(wide[np.isfinite(wide)]).astype(np.float64)
    beyond = 2 * finite[-1] - finite[-2]
    grid = np.concatenate([[-beyond], finite, [beyond]])
    ties = ((grid[1:] + grid[:-1]) / 2).astype(np.float32)
    singles = np.concatenate([wide, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    truncate = "arith.truncf {0} : {t0} to {result}"
    batch.add(truncate, [singles], singles.astype(dtype), compare=same_numbers)
    # Through f32, these would land on the tie and round the wrong way half of the time.
    doubles = np.nextafter(ties.astype(np.float64), np.inf)
    expected = np.nextafter(ties, np.inf).astype(dtype)
    batch.add(truncate, [doubles], expected, compare=same_numbers)

    lhs, rhs = (
        (np.repeat(codes, 256), np.tile(codes, 256)) if name != "bf16" else (codes, codes[::-1])
    )
    for op, function in [("addf", np.add), ("mulf", np.multiply), ("divf", np.divide)]:
        expected = function(lhs.astype(np.float32), rhs.astype(np.float32)).astype(dtype)
        batch.add(f"arith.{op} {{all}} : {{result}}", [lhs, rhs], expected, compare=same_numbers)
    batch.add("arith.cmpf olt, {all} : {t0}", [lhs, rhs], lhs < rhs)
    integers = np.arange(-600, 600)
    expected = integers.astype(np.float32).astype(dtype)
    batch.add("arith.sitofp {0} : {t0} to {result}", [integers], expected, compare=same_numbers)
batch.check(sys.argv[1])
