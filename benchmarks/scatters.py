"""put_along_axis."""

import functools
import random
from typing import Any

import numpy as np
import torch
from workload import Case, Shape, Workload, draw

TORCH_REDUCTIONS = {"amax": "amax", "mean": "mean", "mul": "prod"}
UFUNCS: dict[str, Any] = {"add": np.add, "amax": np.maximum, "mul": np.multiply}
JAX_METHODS = {"assign": "set", "add": "add", "amax": "max", "mul": "multiply"}


def scatter(
    x: torch.Tensor,
    indices: torch.Tensor,
    values: torch.Tensor,
    axis: int,
    reduce: str,
    flag: str = "",
    in_place: bool = True,
) -> Workload:
    """A mean leaves out x's own value. Indices along axis 0 serve whole rows."""

    def with_torch(x: Any, indices: Any, values: Any, out: Any) -> Any:
        indices = indices.expand_as(values)
        if not in_place:
            return torch.scatter(x, axis, indices, values, out=out)
        if reduce in ("assign", "add"):
            return (x.scatter_ if reduce == "assign" else x.scatter_add_)(axis, indices, values)
        how = TORCH_REDUCTIONS[reduce]
        return x.scatter_reduce_(axis, indices, values, how, include_self=reduce != "mean")

    def find(indices: Any) -> Any:
        return indices.reshape(-1) if axis == 0 else (np.arange(len(indices))[:, None], indices)

    def with_jax(x: Any, indices: Any, values: Any) -> Any:
        import jax.numpy as jnp

        if reduce != "mean":
            return getattr(x.at[find(indices)], JAX_METHODS[reduce])(values)
        sums = jnp.zeros_like(x).at[find(indices)].add(values)
        counts = jnp.zeros(len(x), x.dtype).at[find(indices)].add(1)[:, None]
        return jnp.where(counts > 0, sums / counts, x)

    def with_numpy(x: Any, indices: Any, values: Any, out: Any) -> Any:
        if not in_place:
            out[...] = x
            x = out
        if reduce == "assign":
            np.put_along_axis(x, indices, values, axis)
        else:
            UFUNCS[reduce].at(x, find(indices), values)
        return x

    flags = ", ".join(filter(None, [flag, "include_self = false" if reduce == "mean" else ""]))
    reads_x = not in_place or reduce != "assign"
    work = Workload(
        [x, indices, values],
        f"%r = tx.put_along_axis axis({axis}) reduce({reduce}) %a0, %a1, %a2 {{{flags}}} "
        ": (!t0, !t1, !t2) -> !r",
        (x.shape, x.dtype),
        traffic=indices.nbytes + values.nbytes + x.nbytes * (2 if reads_x else 1),
        pytorch=with_torch,
        jax=with_jax,
        numpy=with_numpy if reduce != "mean" and x.dtype != torch.bfloat16 else None,
        in_place=in_place,
        tolerance=0 if reduce in ("assign", "amax") else 0.1 if x.itemsize == 2 else 1e-3,
    )
    if work.tolerance:
        work.expected = with_torch(x.double().clone(), indices, values.double(), None)
    return work


def unsort(shape: Shape, flag: str) -> Workload:
    order = torch.rand(tuple(shape)).argsort(1)
    return scatter(draw(shape, "f32"), order, draw(shape, "f32"), 1, "assign", flag)


def rows(
    shape: Shape, count: int, element: str, reduce: str, flag: str = "", skewed: bool = False
) -> Workload:
    indices = torch.randint(shape[0], (count, 1))
    if skewed:
        indices[torch.rand(count) < 0.5] = shape[0] // 3
    values = draw((count, shape[1]), element)
    # Products near 1 stay normal numbers, however often they are repeated.
    values = 1 + values * 1e-4 if reduce == "mul" else values
    return scatter(draw(shape, element), indices, values, 0, reduce, flag)


def histogram(count: int, bins: int) -> Workload:
    indices = torch.randint(bins, (count,))
    return scatter(draw((bins,), "f32"), indices, draw((count,), "f32"), 0, "add")


def routing(count: int, flag: str) -> Workload:
    indices = torch.rand(count, 256).topk(8).indices
    x, values = draw((count, 256), "f32"), draw((count, 8), "f32")
    return scatter(x, indices, values, 1, "assign", flag, in_place=False)


def listed(shrink: int) -> list[Case]:
    def case(name: str, description: str, make: Any, *arguments: Any) -> Case:
        return Case(name, description, functools.partial(make, *arguments), True)

    n, unique = shrink, "unique_indices"
    table = (100000 // n, 128), 2000000 // n
    return [
        case("P1", "unsort long rows", unsort, (max(64 // n, 1), 1327104), unique),
        case("P1a", "P1, duplicates allowed", unsort, (max(64 // n, 1), 1327104), ""),
        case("P2", "unsort short rows", unsort, (8192 // n, 8000), unique),
        case("P2a", "P2, duplicates allowed", unsort, (8192 // n, 8000), ""),
        case("P3", "add rows", rows, *table, "f32", "add"),
        case("P3d", "P3, deterministic", rows, *table, "f32", "add", "deterministic"),
        case("P3s", "P3, half on one row", rows, *table, "f32", "add", "", True),
        case("P4", "add rows, bf16", rows, *table, "bf16", "add"),
        case("P5", "amax of rows", rows, *table, "f32", "amax"),
        case("P6", "mean of rows", rows, *table, "f32", "mean"),
        case("P7", "product of rows", rows, *table, "f32", "mul"),
        case("P8", "histogram", histogram, 2**26 // n, 256),
        case("P9", "routing, not in place", routing, 262144 // n, unique),
        case("P9a", "P9, duplicates allowed", routing, 262144 // n, ""),
    ]


def nearby(rng: random.Random, name: str, shrink: int) -> Case:
    count, kind = 2**26 // shrink, rng.choice(["unsort", "rows", "rows", "histogram"])
    if kind == "unsort":
        width = rng.randint(40, 2 ** rng.randint(7, 15))
        make = functools.partial(unsort, (count // width, width), "unique_indices")
        return Case(name, f"unsort {count // width}x{width}", make)
    if kind == "histogram":
        bins = rng.randint(2, 2 ** rng.randint(4, 14))
        return Case(name, f"histogram of {bins} bins", functools.partial(histogram, count, bins))
    width, reduce = rng.randint(16, 600), rng.choice(["add", "amax", "mean"])
    shape = (count // width // rng.randint(2, 60), width)
    make = functools.partial(rows, shape, count // width, "f32", reduce)
    return Case(name, f"{reduce} of {count // width} rows into {shape[0]}x{width}", make)
