"""Reads, writes through index tensors and masks, and the two fused."""

import functools
import random
from typing import Any

import numpy as np
import torch
from workload import Case, Shape, Workload, draw

# Multiplies each row by its weight, to %scaled.
SCALE = """%spread = linalg.broadcast ins({weights}) outs({rows} : {kind}) dimensions = [1]
%scaled = arith.mulf %spread, {rows} : {kind}"""


def embedding(shape: Shape, count: int, element: str) -> Workload:
    table, ids = draw(shape, element), torch.randint(shape[0], (count,))
    return Workload(
        [table, ids],
        "%r = tx.get_value %a0[at(%a1 : !t1)] : !t0 -> !r",
        ((count, shape[1]), table.dtype),
        traffic=ids.nbytes + (count + len(ids.unique())) * table[0].nbytes,
        pytorch=lambda table, ids, out: torch.index_select(table, 0, ids, out=out),
        jax=lambda table, ids: table[ids],
        numpy=lambda table, ids, out: np.take(table, ids, 0, out),
    )


def permute(shape: Shape, count: int | None = None) -> Workload:
    x = draw(shape, "f32")
    order = torch.rand(tuple(shape)).argsort(1)[:, :count].contiguous()

    def with_jax(x: Any, order: Any) -> Any:
        import jax.numpy as jnp

        return jnp.take_along_axis(x, order, 1)

    return Workload(
        [x, order],
        "%r = tx.take_along_axis axis(1) %a0, %a1 : (!t0, !t1) -> !r",
        (order.shape, x.dtype),
        traffic=order.nbytes + 2 * order.numel() * x.itemsize,
        pytorch=lambda x, order, out: torch.gather(x, 1, order, out=out),
        jax=with_jax,
        numpy=lambda x, order, out: np.take_along_axis(x, order, 1),
    )


def graph_layer(shape: Shape, edges: int) -> Workload:
    total, x, w = draw(shape, "f32"), draw(shape, "f32"), draw((edges,), "f32")
    source, target = (torch.randint(shape[0], (edges,)) for _ in range(2))

    def with_torch(total: Any, x: Any, w: Any, source: Any, target: Any, out: Any) -> Any:
        return total.index_add_(0, target, w[:, None] * x[source])

    def with_csr() -> Any:
        edges = torch.sparse_coo_tensor(
            torch.stack([target, source]), w, (shape[0], shape[0]), check_invariants=True
        )
        matrix = edges.coalesce().to_sparse_csr()
        return lambda: matrix @ x

    kind = "!rows"
    return Workload(
        [total, x, w, source, target],
        f"%rows = tx.get_value %a1[at(%a3 : !t3)] : !t1 -> {kind}\n"
        + SCALE.format(weights="%a2 : !t2", rows="%rows", kind=kind)
        + f"\n%r = tx.set_value reduce(add) %scaled into %a0[at(%a4 : !t4)] : {kind} into !t0",
        (shape, total.dtype),
        traffic=3 * x.nbytes + w.nbytes + source.nbytes + target.nbytes,
        pytorch=with_torch,
        jax=lambda total, x, w, source, target: total.at[target].add(w[:, None] * x[source]),
        prepare_csr=with_csr,
        aliases={kind: ((edges, shape[1]), x.dtype)},
        in_place=True,
        tolerance=1e-3,
    )


def paged_cache(shape: Shape, tokens: int) -> Workload:
    cache, keys = draw(shape, "bf16"), draw((tokens, shape[1], shape[3]), "bf16")
    slots = torch.randperm(shape[0] * shape[2])[:tokens]

    def assign(cache: Any, keys: Any, block: Any, offset: Any, out: Any) -> Any:
        cache[block, :, offset] = keys
        return cache

    return Workload(
        [cache, keys, slots // shape[2], slots % shape[2]],
        "%r = tx.set_value %a1 into %a0[at(%a2 : !t2), :, at(%a3 : !t3)] : !t1 into !t0",
        (shape, cache.dtype),
        traffic=2 * keys.nbytes + 2 * slots.nbytes,
        pytorch=assign,
        jax=lambda cache, keys, block, offset: cache.at[block, :, offset].set(keys),
        numpy=assign,
        in_place=True,
    )


def masked_fill(shape: Shape, share: float) -> Workload:
    x, mask = draw(shape, "f32"), torch.rand(tuple(shape)) < share

    def with_jax(x: Any, mask: Any) -> Any:
        import jax.numpy as jnp

        return jnp.where(mask, 2.5, x)

    return Workload(
        [x, mask],
        "%v = arith.constant dense<2.5> : tensor<f32>\n"
        "%r = tx.set_value %v into %a0[at(%a1 : !t1)] : tensor<f32> into !t0",
        (shape, x.dtype),
        traffic=2 * x.nbytes + mask.nbytes,
        pytorch=lambda x, mask, out: x.masked_fill_(mask, 2.5),
        jax=with_jax,
        numpy=lambda x, mask, out: np.putmask(x, mask, 2.5),
        in_place=True,
    )


def compress(size: int, share: float) -> Workload:
    x, mask = draw((size,), "f32"), torch.rand(size) < share
    count = int(mask.sum())
    return Workload(
        [x, mask],
        "%r = tx.get_value %a0[at(%a1 : !t1)] : !t0 -> !r",
        ((count,), x.dtype),
        traffic=x.nbytes + mask.nbytes + count * x.itemsize,
        pytorch=lambda x, mask, out: x[mask],
        numpy=lambda x, mask, out: np.compress(mask, x, out=out),
    )


def experts(shape: Shape, count: int) -> Workload:
    total, y = draw(shape, "bf16"), draw((shape[0] * count, shape[1]), "bf16")
    w, token = draw((len(y),), "bf16"), torch.randperm(len(y)) // count

    def with_torch(total: Any, y: Any, w: Any, token: Any, out: Any) -> Any:
        return total.index_add_(0, token, w[:, None] * y)

    return Workload(
        [total, y, w, token],
        SCALE.format(weights="%a2 : !t2", rows="%a1", kind="!t1")
        + "\n%r = tx.set_value reduce(add) %scaled into %a0[at(%a3 : !t3)] : !t1 into !t0",
        (shape, total.dtype),
        traffic=2 * total.nbytes + y.nbytes + w.nbytes + token.nbytes,
        pytorch=with_torch,
        jax=lambda total, y, w, token: total.at[token].add(w[:, None] * y),
        in_place=True,
        tolerance=0.01,
        expected=with_torch(total.float(), y.float(), w.float(), token, None),
    )


def listed(shrink: int) -> list[Case]:
    def case(name: str, description: str, make: Any, *arguments: Any) -> Case:
        return Case(name, description, functools.partial(make, *arguments), True)

    n = shrink
    return [
        case("G1", "embedding", embedding, (128256 // n, 4096), 32768 // n, "bf16"),
        case("G2", "permute short rows", permute, (8192 // n, 8000)),
        case("G3", "graph layer", graph_layer, (100000 // n, 128), 2000000 // n),
        case("G4", "paged cache", paged_cache, (8192 // n, 8, 16, 128), 32768 // n),
        case("G5", "masked fill", masked_fill, (16384 // n, 4096), 0.5),
        case("G6", "masked read", compress, 2**26 // n, 0.5),
        case("G7", "experts' outputs", experts, (16384 // n, 2048), 8),
    ]


def nearby(rng: random.Random, name: str, shrink: int) -> Case:
    size, width = 2**26 // shrink, rng.randint(2, 2 ** rng.randint(3, 11))
    rows, share = size // width, rng.choice([0.01, 0.2, 0.9])
    few = max(rows // rng.randint(2, 40), 1)
    blocks = size // (64 * width) + 1
    choices: list[tuple[Any, ...]] = [
        (f"{rows} rows of {few}x{width}", embedding, (few, width), rows, "f32"),
        (f"{few} rows of {rows}x{width}", embedding, (rows, width), few, "f16"),
        (f"permute {rows}x{width}", permute, (rows, width)),
        (f"graph of {few}x{width}, {rows} edges", graph_layer, (few, width), rows),
        (f"pages of {blocks}x4x16x{width}", paged_cache, (blocks, 4, 16, width), 3 * blocks),
        (f"fill {share:.0%} of {rows}x{width}", masked_fill, (rows, width), share),
        (f"read {share:.0%} of {size}", compress, size, share),
    ]
    description, make, *arguments = rng.choice(choices)
    return Case(name, description, functools.partial(make, *arguments))
