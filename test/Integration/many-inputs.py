# REQUIRES: numpy
# RUN: %python %s %target
"""More inputs than one kernel's parameters hold, and the highest rank."""

import sys

import numpy as np
from harness import Batch, random_bits

target, rng = sys.argv[1], np.random.default_rng(6)
for count, dynamic in [(10000, False), (3000, True)]:
    parts, batch = [random_bits(rng, (2, n % 5), "f32") for n in range(count)], Batch()
    batch.add("tx.concat axis(1) {all} : {signature}", parts, np.concatenate(parts, 1), dynamic)
    assert batch.check(target).get("kernels", 0) <= 32

parts, batch = [random_bits(rng, (2, 1) * 8, "i16") for _ in range(2)], Batch()
batch.add("tx.concat axis(9) {all} : {signature}", parts, np.concatenate(parts, 9), dynamic=True)
batch.check(target)
