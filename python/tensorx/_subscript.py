"""Parts what `set_value` selects into a pattern, which is compiled, and the numbers of a call.

What a pattern means, and whether it is valid, is for the dialect to say.
"""

from collections.abc import Sequence
from typing import NamedTuple, SupportsIndex

from . import _native
from ._integers import clamp, read_integer
from ._native import Error

# The name of an EntryKind, and whether it has a start, an end and a step.
Entry = tuple[str, bool, bool, bool]


class Indexing(NamedTuple):
    entries: tuple[Entry, ...]

    def describe(self) -> _native.SetValue:
        kinds = _native.EntryKind
        return _native.SetValue(
            [_native.SubscriptEntry(kinds[kind], given) for kind, *given in self.entries]
        )


class PaddleSlice(NamedTuple):
    axes: tuple[int, ...]
    decrease_axes: tuple[int, ...]
    none_axes: tuple[int, ...]

    def describe(self) -> _native.SetPaddleSlice:
        return _native.SetPaddleSlice(*self)


def fail(problem: str) -> Error:
    return Error(f"tensorx.set_value: error: {problem}")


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
            entries.append(("NEW_AXIS" if entry is None else "ELLIPSIS", False, False, False))
        elif isinstance(entry, slice):
            start, stop, step = bounds = entry.start, entry.stop, entry.step
            entries.append(("SLICE", start is not None, stop is not None, step is not None))
            numbers += [clamp(bound) for bound in bounds if bound is not None]
        else:
            entries.append(("INDEX", True, False, False))
            numbers.append(read_position(entry))
    return Indexing(tuple(entries)), numbers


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
    pattern = PaddleSlice(*(tuple(map(clamp, dims)) for dims in (axes, decrease_axes, none_axes)))
    return pattern, [clamp(number) for number in (*starts, *ends, *steps)]
