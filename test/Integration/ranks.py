# REQUIRES: numpy
# RUN: %python %s %target

import sys

import cases
import numpy as np
from harness import Batch

target = sys.argv[1]
for name in ("f32", "f64", "complex<f32>", "complex<f64>"):
    for dynamic in (False, True):
        cases.ranks(name, dynamic).check(target)

rng, batch = np.random.default_rng(5), Batch()
plain = "tx.matrix_rank {0} : {signature}"
for name, scales in [("f32", [1e-36, 1e37]), ("f64", [1e-300, 5e307])]:
    for scale in scales:
        matrices = cases.matrices_of_rank(rng, [2, 8], 8, 8, name, False) * scale
        batch.add(plain, [matrices], np.array([2, 8]))
batch.add(plain, [np.eye(3) * 5e-324], np.array(3))

# The imaginary part of a Hermitian diagonal is ignored, and must not set the scale.
skewed = np.diag([1e-300 + 1e300j, 1e-300])
batch.add("tx.matrix_rank {0} {{hermitian}} : {signature}", [skewed], np.array(2))

# More matrices than the batched solver takes at once.
many = np.zeros((9000, 2, 2), np.float32)
many[::2, 0, 0] = many[::3, 1, 1] = 1
batch.add(plain, [many], many.sum((1, 2)).astype(np.int64))

diagonal = np.diag([8, 4, 0.5, 1e-9]).astype(np.float32)
tol = "tx.matrix_rank {0} tol({1}) : {signature}"
batch.add(tol, [diagonal, np.array([-1, 0, 0.5, 0.4999, 8, np.nan])], np.array([4, 4, 2, 3, 0, 0]))
# QR comes first here, and must leave the diagonal as it is.
batch.add(tol, [np.eye(400, 40) * (9 + 40j), np.array(41.0)], np.array(0))
# In the input's type, this tolerance is 0.5.
batch.add(tol, [diagonal, np.array(0.5 - 1e-12)], np.array(2))
atol = "tx.matrix_rank {0} atol({1}) : {signature}"
batch.add(atol, [diagonal, np.array([0, 1e-12, 1], np.float32)], np.array([3, 4, 2]), True)
both = "tx.matrix_rank {0} atol({1}) rtol({2}) : {signature}"
stack = np.stack([diagonal, diagonal * 4])
tolerances = [np.array([[0.0], [3.0]]), np.array([0.5, 0.01], np.float32)]
batch.add(both, [stack, *tolerances], np.array([[1, 3], [1, 2]]), True)
batch.check(target)
