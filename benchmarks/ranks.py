"""matrix_rank, on matrices that have three quarters of full rank."""

import functools
from typing import Any

import numpy as np
import torch
from workload import ELEMENTS, Case, Shape, Workload

# The factors are f64, so a whole batch of them would take several times its input's memory.
ENTRIES_AT_ONCE = 2**24


def rank(shape: Shape, element: str, hermitian: bool = False) -> Workload:
    def with_jax(x: Any) -> Any:
        import jax.numpy as jnp

        return jnp.linalg.matrix_rank(x, hermitian=hermitian)

    def draw_basis(count: int, extent: int) -> torch.Tensor:
        # Near the identity on top, so that no singular value is near the threshold.
        noise = torch.randn(count, extent, wanted, dtype=torch.float64) / (8 * extent**0.5)
        return noise + torch.eye(extent, wanted)

    *batch, rows, columns = shape
    wanted = max(min(rows, columns) * 3 // 4, 1)
    x = torch.empty(shape, dtype=ELEMENTS[element])
    for some in x.view(-1, rows, columns).split(max(ENTRIES_AT_ONCE // (rows * columns), 1)):
        left = draw_basis(len(some), rows)
        some.copy_(left @ (left if hermitian else draw_basis(len(some), columns)).mT)
    return Workload(
        [x],
        f"%r = tx.matrix_rank %a0 {'{hermitian}' if hermitian else ''} : (!t0) -> !r",
        (batch, torch.int64),
        traffic=0,
        pytorch=lambda x, out: torch.linalg.matrix_rank(x, hermitian=hermitian),
        jax=with_jax,
        numpy=lambda x, out: np.linalg.matrix_rank(x, hermitian=hermitian),
        can_compile=False,
        expected=torch.full(batch, wanted),
    )


def case(name: str, shape: Shape, element: str, hermitian: bool = False) -> Case:
    text = f"{'x'.join(map(str, shape))}, {element}{', Hermitian' if hermitian else ''}"
    return Case(name, text, functools.partial(rank, shape, element, hermitian))


def listed(shrink: int) -> list[Case]:
    side = 2048 // round(shrink**0.5)
    return [
        case("R1", (2**20 // shrink, 3, 3), "f32"),
        case("R2", (65536 // shrink, 8, 8), "f32"),
        case("R3", (16384 // shrink, 32, 32), "f32"),
        case("R4", (256 // shrink, 64, 64), "f32"),
        case("R5", (max(32 // shrink, 1), 200, 200), "f64"),
        case("R6", (side, side), "f32"),
        case("R7", (262144 // shrink, 64), "f32"),
        case("R8", (4096 // shrink, 32, 32), "f32", True),
        case("R9", (side, side), "f64", True),
    ]


def sweep(max_work: float) -> list[Case]:
    """Square matrices of each size and batch, for as long as batch * size^3 allows."""
    sizes = (2, 3, 4, 6, 8, 12, 16, 24, 32, 33, 48, 64, 96, 128, 192, 256, 384, 512)
    return [
        case(f"W{batch}x{size}", (batch, size, size), "f32")
        for batch in (1, 100, 10000)
        for size in sizes
        if batch * size**3 <= max_work
    ]
