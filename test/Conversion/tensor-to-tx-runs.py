# REQUIRES: numpy
# RUN: %python %s
"""Raised ops compile, and mean what the originals do."""

import harness
import numpy as np
import stock
from harness import Batch, random_bits

rng = np.random.default_rng(7)


def add_insertion(batch, ranges, shape, dynamic):
    """Each range is an offset, a size and a stride. Dynamic ones are read from extents."""
    dest, value = random_bits(rng, (4, 6), "f32"), random_bits(rng, shape, "f32")
    expected = dest.copy()
    where = np.ix_(*(offset + stride * np.arange(size) for offset, size, stride in ranges))
    expected[where] = value.reshape(expected[where].shape)
    numbers = [list(map(str, part)) for part in zip(*ranges)]
    lines, inputs, prefix = [], [value, dest], f"%n{len(batch.cases)}_"
    if dynamic:
        # The last range comes as three extents, biased so that it may be negative.
        inputs.append(np.ones([number + 9 for number in ranges[-1]], np.int8))
        carrier = f"%a{len(batch.inputs) + 2} "
        lines.append(f"{prefix}bias = arith.constant 9 : index")
        for dim, part in enumerate(numbers):
            name = part[-1] = f"{prefix}{dim}v"
            lines += [
                f"{name}0 = arith.constant {dim} : index",
                f"{name}1 = tensor.dim {carrier}, {name}0 : tensor<?x?x?xi8>",
                f"{name} = arith.subi {name}1, {prefix}bias : index",
            ]
    lists = " ".join(f"[{', '.join(part)}]" for part in numbers)
    op = f"tensor.insert_slice {{0}} into {{1}}{lists} : {{t0}} into {{t1}}"
    batch.add(op, inputs, expected, dynamic)
    batch.lines[-1] = "\n".join([*lines, batch.lines[-1]])


def add_scatter(batch, dims, batch_shape, keeps_rank, index_type, dynamic):
    dest = random_bits(rng, (3, 4, 5), "ui8")
    extents = [dest.shape[dim] for dim in dims]
    slots = rng.permutation(np.prod(extents))[: np.prod(batch_shape, dtype=int)]
    indices = np.stack(np.unravel_index(slots, extents), -1).reshape(*batch_shape, len(dims))
    rest = [extent for dim, extent in enumerate(dest.shape) if dim not in dims]
    source, expected = random_bits(rng, (*batch_shape, *rest), "ui8"), dest.copy()
    np.moveaxis(expected, dims, range(len(dims)))[tuple(np.moveaxis(indices, -1, 0))] = source
    if keeps_rank:
        source = np.expand_dims(source, [len(batch_shape) + dim for dim in dims])
    op = f"tensor.scatter {{0}} into {{1}}[{{2}}] scatter_dims({dims}) unique : {{signature}}"
    batch.add(op, [source, dest, indices.astype(index_type)], expected, dynamic)


def check_raised(batch, program):
    raised = stock.pipe(["tensor-opt", "--convert-tensor-to-tx"], program)
    results, _ = harness.run("cpu", raised, batch.inputs, len(batch.cases))
    for line, actual, (_, expected, compare) in zip(batch.lines, results, batch.cases):
        assert compare(actual, expected), f"{line}\n{actual}\nis not\n{expected}"


batch = Batch()
for dynamic in (False, True):
    parts = [random_bits(rng, (2, width), "i16") for width in (2, 0, 3)]
    batch.add("tensor.concat dim(1) {all} : {signature}", parts, np.concatenate(parts, 1), dynamic)
add_insertion(batch, [(1, 2, 2), (0, 3, 2)], (2, 3), False)
add_insertion(batch, [(3, 1, 1), (5, 1, 1)], (), False)
add_insertion(batch, [(0, 4, 1), (2, 0, 1)], (4, 0), False)
for last in [(0, 6, 1), (1, 2, 4), (6, 0, 1), (-1, 0, -1), (4, 3, -2), (5, 2, -1), (2, 1, 0)]:
    add_insertion(batch, [(2, 1, 1), last], (last[1],), True)
stock.check(batch)
check_raised(batch, batch.program())

# Upstream cannot lower tensor.scatter, so NumPy alone is the judge.
batch = Batch()
add_scatter(batch, [0], (2,), False, np.int64, False)
add_scatter(batch, [1], (3,), True, np.int32, False)
add_scatter(batch, [2], (2, 2), False, np.int8, False)
add_scatter(batch, [1], (), False, np.int64, False)
add_scatter(batch, [1], (0,), True, np.int64, False)
add_scatter(batch, [1, 2], (7,), True, np.int32, False)
add_scatter(batch, [0, 1, 2], (3, 4), False, np.int64, False)
check_raised(batch, batch.program())

batch = Batch()
add_scatter(batch, [1, 2], (2, 3), False, np.int64, True)
add_scatter(batch, [0, 1], (0, 3), False, np.int64, True)
# The number of coordinates must be static.
check_raised(batch, batch.program().replace("?x?x?xi64", "?x?x2xi64"))
