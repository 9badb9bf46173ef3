# REQUIRES: numpy
# RUN: %python %s %target
"""Every reduction on every type that takes it."""

import sys

import cases
import numpy as np
from harness import DTYPES, Batch, own_share, random_bits

target = sys.argv[1]
arithmetic = [name for name in DTYPES if name != "i1" and not name.startswith(("f8", "complex"))]
for name in own_share(DTYPES):
    reductions = ["assign", *(cases.COMBINERS if name in arithmetic else [])]
    reductions += ["add"] * name.startswith("complex")
    for dynamic in (False, True) if name in ("f16", "f32", "f64", "i64", "i8") else (False,):
        cases.scatters(name, dynamic, reductions).check(target)

rng, batch = np.random.default_rng(4), Batch()
op = "tx.put_along_axis axis(0) reduce(%s) {all} {{%s}} : {signature}"

# Sums that depend on their order come out in row-major order, with one kind of NaN.
indices = rng.integers(0, 50, 400)
for name in ("f16", "bf16", "f32", "f64"):
    dest, values = (rng.normal(size=size).astype(DTYPES[name]) for size in (50, 400))
    values[:2] = -np.nan, np.inf
    for reduce in cases.COMBINERS:
        expected = cases.put(dest, indices, values, 0, reduce, True)
        expected[np.isnan(expected)] = np.nan
        batch.add(op % (reduce, "deterministic"), [dest, indices, values], expected)

# A GPU's f32 atomic add would flush these.
tiny = np.full(400, 1e-45, np.float32)
batch.add(
    op % ("add", ""),
    [tiny[:50], indices, tiny],
    cases.put(tiny[:50], indices, tiny, 0, "add", True),
)

# The count of a mean is exact, far past what the element type can count.
ones, zeros = np.ones(1000, np.int8), np.zeros(1000, np.int32)
batch.add(op % ("mean", ""), [ones[:1], zeros, -ones], np.array([25 // 1001], np.int8))

# Indices of every type reach as far as that type does, and an unsigned one does not wrap.
for name in ("i8", "i16", "ui8", "ui16", "ui32", "ui64"):
    dest, limits = np.zeros(70000, np.int32), np.iinfo(DTYPES[name])
    indices = np.array([max(limits.min, -70000), 5, min(limits.max, 69999), 5], limits.dtype)
    values = np.arange(1, 5, dtype=np.int32)
    for reduce in ("assign", "add"):
        expected = cases.put(dest, indices.astype(int), values, 0, reduce, True)
        batch.add(op % (reduce, ""), [dest, indices, values], expected)

order, values = rng.permutation(300), random_bits(rng, (300,), "complex<f64>")
batch.add(op % ("assign", "unique_indices"), [values, order, values], values[np.argsort(order)])

# Enough lines for a GPU to give each its own thread, and for the CPU to use several.
indices, values = rng.integers(0, 2, (33, 1)), random_bits(rng, (33, 65536), "i8")
last = [np.flatnonzero(indices == slot)[-1] for slot in (0, 1)]
batch.add(op % ("assign", ""), [values[:2], indices, values], values[last])
batch.check(target, "--max-threads=3")
