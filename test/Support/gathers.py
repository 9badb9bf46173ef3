"""Seeded cases that reach the schedules of gathers and masks, with NumPy's answers."""

import indexing
import numpy as np
from cases import exact_numbers
from harness import DTYPES, Batch, random_bits, tensor_type

ALL = slice(None)


def rows(name, dynamic, width):
    rng, batch = np.random.default_rng(1), Batch()
    table = random_bits(rng, (50, 3, width), name)
    ids, padded = rng.integers(-50, 50, (7, 11)), rng.integers(-3, 53, 90, np.int32)
    indexing.add_get(batch, table, (ids,), dynamic)
    indexing.add_get(batch, table, (padded, ALL), dynamic, "skip")
    indexing.add_get(batch, table, (padded[:, None], np.uint8([2, 9])), dynamic, "clamp")
    return batch


def lines(name, dynamic, shape, count):
    rng, batch = np.random.default_rng(2), Batch()
    x = random_bits(rng, shape, name)
    indices = rng.integers(-shape[1], shape[1], (shape[0], count))
    op = "tx.take_along_axis axis(1) {all} : {signature}"
    batch.add(op, [x, indices], np.take_along_axis(x, indices, 1), dynamic)
    return batch


def masks(name, dynamic, shape):
    rng, batch = np.random.default_rng(3), Batch()
    x = random_bits(rng, shape, name)
    whole, leading = rng.random(shape) < 0.5, rng.random(shape[:-1]) < 0.9
    for mask in (whole, leading):
        indexing.add_get(batch, x, (mask,), dynamic)
        indexing.add_update(batch, x, (mask,), random_bits(rng, x[mask].shape, name), dynamic)
        indexing.add_update(batch, x, (mask,), random_bits(rng, (), name), dynamic)
    return batch


def pages(name, dynamic, reduce, flag=""):
    """Two index tensors apart, one of them broadcast."""
    rng, batch = np.random.default_rng(4), Batch()
    cache = exact_numbers(rng, (9, 3, 5, 16), name, reduce)
    key = rng.integers(-9, 9, (6, 20)), ALL, rng.integers(-5, 5, 20, np.int32)
    value = exact_numbers(rng, cache[key].shape, name, reduce)
    indexing.add_update(batch, cache, key, value, dynamic, reduce, flag)
    return batch


def graph_layer(name, dynamic, nodes, edges, width):
    """out[target] += w * x[source], from three ops."""
    rng, batch = np.random.default_rng(5), Batch()
    out, x = (exact_numbers(rng, (nodes, width), name, "add") for _ in "ox")
    w, (source, target) = (
        rng.choice([-1, 1], edges).astype(DTYPES[name]),
        rng.integers(nodes, size=(2, edges)),
    )
    messages = w[:, None] * x[source]
    kind, times = tensor_type(messages, dynamic), "mulf" if "f" in name else "muli"
    prepare = f"""%rows = tx.get_value {{1}}[at({{2}} : {{t2}})] : {{t1}} -> {kind}
    %weights = linalg.broadcast ins({{4}} : {{t4}}) outs(%rows : {kind}) dimensions = [1]
    %messages = arith.{times} %weights, %rows : {kind}"""
    op = f"tx.set_value reduce(add) %messages into {{0}}[at({{3}} : {{t3}})] : {kind} into {{t0}}"
    expected = indexing.update(out, (target,), messages, "add")
    batch.add(op, [out, x, source, target, w], expected, dynamic, prepare=prepare)
    return batch


# The kernel that a GPU uses for static shapes, and how to make its cases.
GATHERS = [
    *(("gather_rows", rows, name, 32) for name in ("i1", "bf16", "f32", "f64")),
    *(("gather_elements", rows, name, 5) for name in ("i8", "f32", "complex<f64>")),
    ("gather_lines", lines, "f32", (70, 3000), 4100),
    ("gather_lines", lines, "f16", (1500, 301), 200),
    ("gather_elements", lines, "f32", (3, 40000), 700),
    *(
        ("listPlaces", masks, name, (3, 70, 50))
        for name in ("i8", "f16", "f32", "f64", "complex<f64>")
    ),
    ("scatter_last_wins_assign", pages, "bf16", "assign"),
    ("scatter_by_group_combine", pages, "f32", "mean", "deterministic"),
    ("scatter_by_group_long_sums", graph_layer, "f32", 700, 33000, 64),
    ("scatter_by_update_combine", graph_layer, "f32", 3000, 200, 16),
]
