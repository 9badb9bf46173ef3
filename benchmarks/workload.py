"""What a workload is: a program of ours, and the same work for each peer."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

Shape = Sequence[int]
ELEMENTS = {
    "f8E4M3FN": torch.float8_e4m3fn,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i64": torch.int64,
    "i1": torch.bool,
}
NAMES = {dtype: name for name, dtype in ELEMENTS.items()}


@dataclasses.dataclass
class Workload:
    """If `in_place`, the first input is the result, and the peers update it too."""

    inputs: list[torch.Tensor]
    # The ops of @main, from %a0, %a1, ... of types !t0, !t1, ... to %r of type !r.
    program: str
    result: tuple[Shape, torch.dtype]
    # The fewest bytes that must move, or 0 where that is not the limit.
    traffic: int
    # For PyTorch and NumPy, these take the inputs and a preallocated result, or None.
    pytorch: Callable[..., Any]
    jax: Callable[..., Any] | None = None
    numpy: Callable[..., Any] | None = None
    # Builds a sparse matrix, which is not timed, and gives the product with it.
    prepare_csr: Callable[[], Callable[[], Any]] | None = None
    in_place: bool = False
    can_compile: bool = True
    # For results that depend on the order or the precision of sums.
    tolerance: float = 0
    expected: torch.Tensor | None = None
    # Other types that the program names.
    aliases: dict[str, tuple[Shape, torch.dtype]] = dataclasses.field(default_factory=dict)

    @functools.cached_property
    def destination(self) -> torch.Tensor:
        """All runners write the same memory, since its place in the caches changes their times."""
        return self.inputs[0].new_empty(tuple(self.result[0]), dtype=self.result[1])

    def write(self, dynamic: bool) -> str:
        def spell(shape: Shape, dtype: torch.dtype) -> str:
            extents = "".join("?x" if dynamic else f"{extent}x" for extent in shape)
            return f"tensor<{extents}{NAMES[dtype]}>"

        types = [f"!t{n} = {spell(x.shape, x.dtype)}" for n, x in enumerate(self.inputs)]
        types += [f"{name} = {spell(*kind)}" for name, kind in self.aliases.items()]
        marks = ["" if x.is_contiguous() else " {tx.strided}" for x in self.inputs]
        parameters = [f"%a{n}: !t{n}{mark}" for n, mark in enumerate(marks)]
        parameters[0] += " {tx.in_place = 0}" if self.in_place else ""
        header = f"!r = {spell(*self.result)}\nfunc.func @main({', '.join(parameters)}) -> !r {{"
        return "\n".join([*types, header, self.program, "return %r : !r\n}"])


@dataclasses.dataclass
class Case:
    """A workload that has not yet taken its memory."""

    name: str
    description: str
    make: Callable[[], Workload]
    has_dynamic_form: bool = False


def draw(shape: Shape, element: str) -> torch.Tensor:
    return torch.randn(tuple(shape), dtype=torch.float32).to(ELEMENTS[element])
