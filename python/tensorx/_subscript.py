"""The two ways to say what `set_value` selects, as a pattern and the numbers that fill it."""

from collections.abc import Sequence
from typing import NamedTuple, SupportsIndex

from ._integers import read_integer
from ._native import Error

LARGEST = 2**63 - 1


def fail(problem: str) -> Error:
    return Error(f"tensorx.set_value: error: {problem}")


def clamp(bound: SupportsIndex) -> int:
    return max(-LARGEST, min(read_integer(bound), LARGEST))


class Indexing(NamedTuple):
    """Python's basic indexing. In `text`, `{}` stands for the next number."""

    text: str
    num_numbers: int

    def spell(self, rank: int, names: Sequence[str]) -> str:
        return self.text.format(*names)


class PaddleSlice(NamedTuple):
    """The numbers are the starts, then the ends, then the steps."""

    axes: tuple[int, ...]
    decrease_axes: tuple[int, ...]
    none_axes: tuple[int, ...]

    @property
    def num_numbers(self) -> int:
        return 3 * len(self.axes)

    def spell(self, rank: int, names: Sequence[str]) -> str:
        if any(not -rank <= axis < rank for axis in self.axes + self.decrease_axes):
            raise fail(f"an axis is out of range for rank {rank}")
        axes = [axis % rank for axis in self.axes]
        decreased = {axis % rank for axis in self.decrease_axes}
        if len(set(axes)) < len(axes) or not decreased <= set(axes):
            raise fail("axes must differ from each other, and include all decrease_axes")
        if any(axis < 0 for axis in self.none_axes):
            raise fail("none_axes must not be negative")
        entries = []
        for dim in range(rank + 1):
            entries += ["newaxis" for axis in self.none_axes if min(axis, rank) == dim]
            bounds = names[axes.index(dim) :: len(axes)] if dim in axes else ["", ""]
            if dim < rank:
                entries.append(bounds[0] if dim in decreased else ":".join(bounds))
        return ", ".join(entries)


def read_position(entry: object) -> int:
    # Truth values and arrays with dimensions mean advanced indexing.
    if not isinstance(entry, bool) and getattr(entry, "ndim", 0) == 0:
        try:
            return read_integer(entry)
        except TypeError:
            pass
    raise fail(f"expected an integer, a slice, None or ..., but got {entry!r}")


def read_indexing(index: object) -> tuple[Indexing, list[int]]:
    entries, numbers = [], []
    for entry in index if isinstance(index, tuple) else (index,):
        if entry is None or entry is Ellipsis:
            entries.append("newaxis" if entry is None else "...")
        elif isinstance(entry, slice):
            bounds = entry.start, entry.stop, entry.step
            entries.append(":".join("" if bound is None else "{}" for bound in bounds))
            numbers += [clamp(bound) for bound in bounds if bound is not None]
        else:
            entries.append("{}")
            numbers.append(read_position(entry))
    return Indexing(", ".join(entries), len(numbers)), numbers


def read_paddle_slice(
    axes: Sequence[int],
    starts: Sequence[SupportsIndex],
    ends: Sequence[SupportsIndex],
    steps: Sequence[SupportsIndex],
    decrease_axes: Sequence[int],
    none_axes: Sequence[int],
) -> tuple[PaddleSlice, list[int]]:
    steps = steps if len(steps) else [1] * len(axes)
    if not len(axes) == len(starts) == len(ends) == len(steps):
        raise fail("starts, ends and steps must have one entry for each of axes")
    pattern = PaddleSlice(
        *(tuple(map(read_integer, dims)) for dims in (axes, decrease_axes, none_axes))
    )
    return pattern, [clamp(number) for number in (*starts, *ends, *steps)]
