"""Parts a selection into a pattern, which is compiled, and the numbers and arrays of a call.

What a pattern means, and whether it is valid, is for the dialect to say.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsIndex

from . import _native
from ._integers import clamp, read_integer
from ._lists import LISTS, read_indices
from ._native import Error

# The name of an EntryKind, and whether it has a start, an end and a step.
Entry = tuple[str, bool, bool, bool]
# DLPack's numbers for plain and for pinned memory.
HOST_DEVICES = (1, 3)


class Indexing(NamedTuple):
    entries: tuple[Entry, ...]

    def describe(self) -> list[_native.SubscriptEntry]:
        kinds = _native.EntryKind
        return [_native.SubscriptEntry(kinds[kind], given) for kind, *given in self.entries]


class PaddleSlice(NamedTuple):
    axes: tuple[int, ...]
    decrease_axes: tuple[int, ...]
    none_axes: tuple[int, ...]


def fail(function: str, problem: str) -> Error:
    return Error(f"tensorx.{function}: error: {problem}")


def is_plain_index(array: Any) -> bool:
    """Whether it is one integer that can be read with no wait."""
    return (
        tuple(getattr(array, "shape", [1])) == ()
        and "int" in str(array.dtype)
        and array.__dlpack_device__()[0] in HOST_DEVICES
    )


def read_picker(function: str, entry: Any, out_of_range: str) -> object:
    """Gives a number for a plain index, and else an array."""
    if hasattr(entry, "__dlpack__"):
        return read_integer(entry) if out_of_range == "error" and is_plain_index(entry) else entry
    if isinstance(entry, (bool, *LISTS)) or str(getattr(entry, "dtype", "")) == "bool":
        return read_indices(function, entry)
    try:
        return read_integer(entry)
    except TypeError:
        problem = f"expected an integer, a slice, None, ..., a list or an array, but got {entry!r}"
        raise fail(function, problem) from None


def read_indexing(function: str, index: object, out_of_range: str) -> tuple[Indexing, list[object]]:
    entries: list[Entry] = []
    operands: list[object] = []
    for entry in index if isinstance(index, tuple) else (index,):
        if entry is None or entry is Ellipsis:
            entries.append(("NEW_AXIS" if entry is None else "ELLIPSIS", False, False, False))
        elif isinstance(entry, slice):
            start, stop, step = bounds = entry.start, entry.stop, entry.step
            entries.append(("SLICE", start is not None, stop is not None, step is not None))
            operands += [clamp(bound) for bound in bounds if bound is not None]
        else:
            operand = entry if type(entry) is int else read_picker(function, entry, out_of_range)
            entries.append(("INDEX" if type(operand) is int else "TENSOR", True, False, False))
            operands.append(operand)
    return Indexing(tuple(entries)), operands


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
        raise fail("set_value", "starts, ends and steps must have one entry for each of axes")
    pattern = PaddleSlice(*(tuple(map(clamp, dims)) for dims in (axes, decrease_axes, none_axes)))
    return pattern, [clamp(number) for number in (*starts, *ends, *steps)]
