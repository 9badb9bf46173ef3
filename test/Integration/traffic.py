# REQUIRES: numpy, target-cuda-emulated
# RUN: %python %s
"""The schedules touch what they should. These are the emulator's counts, and no GPU's times."""

import gathers
import indexing
import numpy as np
import schedules
from harness import Batch, random_bits

SECTOR = 32


def count(batch):
    return batch.check("cuda-emulated", "--chip=sm_90", "--statistics")


# Aligned rows: every sector once in each direction, 16 bytes to a lane.
rows, size = count(schedules.concats("f32", False, [((64,), (1024, 2048))])), 64 * 3072 * 4
assert rows["load sectors"] == rows["store sectors"] == size // SECTOR, rows
assert rows["store requests"] == size // (32 * 16) and rows["shared requests"] == 0, rows

# Interleaved columns still leave in whole sectors.
woven, size = count(schedules.concats("f32", False, [((8192,), (1, 1, 1))])), 8192 * 3 * 4
assert woven["kernels of gpu.assemble.woven"] == 1 and woven["store sectors"] == size // SECTOR, (
    woven
)

# A transpose is coalesced on both sides, and its padding avoids every conflict.
x, batch = random_bits(np.random.default_rng(1), (256, 128), "f32"), Batch()
op = "linalg.transpose ins({0} : {t0}) outs({1} : {t1}) permutation = [1, 0]"
batch.add(op, [x, np.zeros((128, 256), x.dtype)], x.T)
turned = count(batch)
assert turned["load sectors"] == turned["store sectors"] == x.nbytes // SECTOR, turned
assert turned["shared requests"] > 0 and turned["bank conflicts"] == 0, turned

# A histogram's updates meet in shared memory, and not on one address of global memory.
bins = count(schedules.scatter("f32", False, "add", (40,), (50000,), 0, "", True))
assert bins["most atomics on one address"] == 0 and bins["shared requests"] > 50000 / 32, bins
# Few updates of many slots do queue there.
sparse = count(schedules.scatter("i32", False, "add", (100000,), (200,), 0, "", True))
assert 80 <= sparse["most atomics on one address"] <= 120, sparse

# Gathered rows move in whole runs. Each request for an index takes one sector more.
rng, batch = np.random.default_rng(2), Batch()
table, ids = random_bits(rng, (500, 256), "f32"), rng.integers(500, size=64)
indexing.add_get(batch, table, (ids,), False)
picked, size = count(batch), table[ids].nbytes
assert picked["store sectors"] == size // SECTOR, picked
assert picked["load sectors"] == size // SECTOR + picked["store requests"], picked

# Staged lines are read once, however their elements are permuted.
staged = count(gathers.lines("f32", False, (64, 4096), 4096))
assert staged["load sectors"] == 64 * 4096 * (4 + 8) // SECTOR, staged
