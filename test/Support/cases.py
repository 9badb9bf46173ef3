"""Seeded cases with NumPy's answers, which between them reach every schedule."""

import numpy as np
from harness import DTYPES, Batch, random_bits

SUBSCRIPTS = {
    "1, :, 3": (1, slice(None), 3),
    ":, 1:4, :, 8:29": (slice(None), slice(1, 4), slice(None), slice(8, 29)),
    "..., ::-3": (Ellipsis, slice(None, None, -3)),
    "-1, newaxis, 9:-9:-2": (-1, None, slice(9, -9, -2)),
}
COMBINERS = {"add": np.add, "mean": np.add, "mul": np.multiply}
COMBINERS |= {"amin": np.minimum, "amax": np.maximum}


def moves(name, dynamic):
    """Rows of every alignment and length, with and without broadcasting."""
    rng, batch = np.random.default_rng(1), Batch()
    for widths in [(32, 16, 48), (33, 0, 7, 24), (1, 1, 1), (2500, 4)]:
        parts = [random_bits(rng, (3, 2, width), name) for width in widths]
        batch.add(
            "tx.concat axis(-1) {all} : {signature}", parts, np.concatenate(parts, 2), dynamic
        )
    parts = [random_bits(rng, (rows, 5, 3), name) for rows in (7, 1, 20)]
    batch.add("tx.concat axis(0) {all} : {signature}", parts, np.concatenate(parts), dynamic)
    for text, key in SUBSCRIPTS.items():
        dest = random_bits(rng, (2, 5, 4, 32), name)
        shape = dest[key].shape
        for value_shape in [shape, (1, *shape[:-1], 1), ()]:
            value, expected = random_bits(rng, value_shape, name), dest.copy()
            expected[key] = value
            op = f"tx.set_value {{0}} into {{1}}[{text}] : {{t0}} into {{t1}}"
            batch.add(op, [value, dest], expected, dynamic)
    return batch


def count_like(sums, counts):
    """NumPy would divide unsigned by signed words as floats."""
    return counts.astype(np.uint64) if sums.dtype.kind == "u" else counts


def accumulates_in_f32(put):
    def wider(dest, indices, values, axis, reduce, include_self):
        if reduce == "assign" or dest.dtype not in (DTYPES["f16"], DTYPES["bf16"]):
            return put(dest, indices, values, axis, reduce, include_self)
        sums = put(np.float32(dest), indices, np.float32(values), axis, reduce, include_self)
        with np.errstate(all="ignore"):
            return sums.astype(dest.dtype)

    return wider


@accumulates_in_f32
def put(dest, indices, values, axis, reduce, include_self):
    shape = list(dest.shape)
    shape[axis] = indices.shape[axis]
    where = list(np.indices(shape))
    where[axis] = np.broadcast_to(indices % dest.shape[axis], shape)
    slots = np.ravel_multi_index(where, dest.shape).ravel()
    values, result = np.broadcast_to(values, shape).ravel(), dest.flatten()
    counts = np.zeros(result.size, int)
    with np.errstate(all="ignore"):
        for slot, value in zip(slots, values):
            starts = reduce == "assign" or (counts[slot] == 0 and not include_self)
            result[slot] = value if starts else COMBINERS[reduce](result[slot], value)
            counts[slot] += 1
    if reduce == "mean":
        hit = counts > 0
        divide = np.floor_divide if dest.dtype.kind in "iu" else np.true_divide
        result[hit] = divide(result[hit], count_like(result, counts[hit] + include_self))
    return result.reshape(dest.shape)


def exact_numbers(rng, shape, name, reduce):
    """Numbers whose sums and products do not depend on their order."""
    if reduce == "assign" or np.dtype(DTYPES[name]).kind in "iu":
        return random_bits(rng, shape, name)
    pool = [1, -1, 1, -1, 1, 2, 0.5] if reduce == "mul" else [-2, -1, 0, 1, 3]
    # Adding 0 drops the sign of a zero part.
    unit = 1 + 2j if "complex" in name else 1
    return np.asarray(rng.choice(pool, shape) * unit + 0).astype(DTYPES[name])


def scatters(name, dynamic, reductions):
    """Short and long lines, along the first and the last axis, with shared and own indices."""
    rng, batch = np.random.default_rng(2), Batch()
    layouts = [((3, 7), (3, 5), 1, True), ((9, 11), (40, 1), 0, False), ((5, 3), (37, 3), 0, True)]
    for reduce in reductions:
        for dest_shape, index_shape, axis, include_self in layouts:
            extent = dest_shape[axis]
            indices = rng.integers(-extent, extent, index_shape, np.int32 if axis else np.int64)
            shape = list(dest_shape)
            shape[axis] = index_shape[axis]
            dest, values = (exact_numbers(rng, s, name, reduce) for s in (dest_shape, shape))
            flags = "" if include_self else "{{include_self = false}}"
            op = f"tx.put_along_axis axis({axis}) reduce({reduce}) {{all}} {flags} : {{signature}}"
            expected = put(dest, indices, values, axis, reduce, include_self)
            batch.add(op, [dest, indices, values], expected, dynamic)
    return batch


def matrices_of_rank(rng, ranks, rows, columns, name, hermitian):
    def draw(*shape):
        return rng.normal(size=shape) + (1j * rng.normal(size=shape) if "complex" in name else 0)

    matrices = []
    for rank in ranks:
        left = np.linalg.qr(draw(rows, rows))[0][:, :rank]
        right = left if hermitian else np.linalg.qr(draw(columns, columns))[0][:, :rank]
        matrix = (left * rng.choice([-2, 1, 3], rank)) @ right.conj().T
        matrices.append(np.where(np.tri(rows), matrix, np.nan) if hermitian else matrix)
    return np.array(matrices, DTYPES[name])


def ranks(name, dynamic):
    """Tall, wide and Hermitian matrices, on both sides of the batched solvers' limit."""
    rng, batch = np.random.default_rng(3), Batch()
    for rows, columns in [(9, 6), (6, 9), (8, 8), (33, 20), (20, 33), (34, 34)]:
        expected = np.array([0, 1, 4, min(rows, columns)])
        matrices = matrices_of_rank(rng, expected, rows, columns, name, rows == columns)
        flags = "{{hermitian}}" if rows == columns else ""
        batch.add(f"tx.matrix_rank {{0}} {flags} : {{signature}}", [matrices], expected, dynamic)
    return batch
