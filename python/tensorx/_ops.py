"""The ops as functions with Paddle's arguments.

Each compiles once for the ranks, types, layouts and devices of its operands. `name` is accepted
as Paddle accepts it, and has no effect.
"""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeVar

from . import _native, _order, _subscript
from ._integers import clamp, read_integer
from ._lists import LISTS, read_indices, read_list
from ._native import Dispatcher, Error
from ._program import dispatch
from ._torch import wants_determinism

Array = TypeVar("Array")
Reduction = Literal["assign", "add", "mul", "multiply", "mean", "amin", "amax"]

REDUCTIONS = {name: name for name in ("assign", "add", "mul", "mean", "amin", "amax")} | {
    "multiply": "mul"
}

WHOLE = ()


@functools.cache
def concat_function(axis: int) -> Dispatcher:
    return dispatch("concat", _native.Concat(clamp(axis)))


def concat(
    x: Sequence[Array],
    axis: SupportsIndex = 0,
    name: str | None = None,
    *,
    out: Array | None = None,
    order: _order.Order = "C",
) -> Array:
    """Joins arrays of one type and rank along `axis`.

    A new result is contiguous, or, with `order="K"`, has the order of dimensions that `x` shares.
    """
    axis = axis if type(axis) is int else read_integer(axis)
    result: Array
    if order != "C" and (dims := _order.choose("concat", order, x := list(x))) and out is None:
        # If this fails, so does the call below, with a message that has the caller's axes.
        with contextlib.suppress(Error, IndexError):
            function = concat_function(dims.index(range(len(dims))[axis]))
            result = _order.undo(dims, function(*(_order.apply(dims, one) for one in x)))
            return result
    result = concat_function(axis)(*x, out=out)
    return result


@functools.cache
def split_function(axis: int) -> Dispatcher:
    return dispatch("split", _native.Split(clamp(axis)))


def resolve_sections(x: Any, sections: int | Sequence[int], axis: int) -> list[int]:
    def fail(problem: str) -> Error:
        return Error(f"tensorx.split: error: {problem}")

    def find_extent() -> int:
        if not hasattr(x, "shape"):
            raise fail("x must be an array with a shape")
        if not -len(x.shape) <= axis < len(x.shape):
            raise fail(f"axis {axis} is out of range for rank {len(x.shape)}")
        return int(x.shape[axis])

    count = sections if isinstance(sections, int) else len(sections)
    if not 1 <= count <= _native.MAX_PARTS:
        raise fail(f"there are {count} parts, but there must be 1 to {_native.MAX_PARTS}")
    if isinstance(sections, int):
        if find_extent() % count:
            raise fail(f"extent {find_extent()} does not divide into {count} equal parts")
        return [find_extent() // count] * count
    sizes = [read_integer(size) for size in sections]
    if sizes.count(-1) == 1:
        sizes[sizes.index(-1)] = max(find_extent() - sum(sizes) - 1, 0)
    return sizes


def split(
    x: Array,
    num_or_sections: SupportsIndex | Sequence[int],
    axis: SupportsIndex = 0,
    name: str | None = None,
    *,
    out: Sequence[Array | None] | None = None,
) -> list[Array]:
    """Copies `x` into a number of equal parts, or parts of given sizes, of which one may be -1."""
    sections: Any = num_or_sections
    is_list = isinstance(sections, Sequence) or getattr(sections, "ndim", 0) > 0
    axis = read_integer(axis)
    sizes = resolve_sections(x, sections if is_list else read_integer(sections), axis)
    parts = split_function(axis)(x, *sizes, out=out)
    return list(parts) if len(sizes) > 1 else [parts]


@functools.cache
def set_value_function(
    pattern: _subscript.Indexing | _subscript.PaddleSlice, in_place: bool
) -> Dispatcher:
    return dispatch("set_value", pattern.describe(), in_place)


def set_value(
    x: Array,
    value: object,
    axes: Sequence[int] = (),
    starts: Sequence[SupportsIndex] = (),
    ends: Sequence[SupportsIndex] = (),
    steps: Sequence[SupportsIndex] = (),
    decrease_axes: Sequence[int] = (),
    none_axes: Sequence[int] = (),
    *,
    index: object = WHOLE,
    out: Array | None = None,
) -> Array:
    """Gives `x` with a slice replaced by `value`, converted. `out=x` works in place.

    The slice has the form of Paddle's operator, or is `index`, as in `x[index] = value`.
    """
    pattern: _subscript.Indexing | _subscript.PaddleSlice
    if index is WHOLE:
        pattern, numbers = _subscript.read_paddle_slice(
            axes, starts, ends, steps, decrease_axes, none_axes
        )
    elif any(map(len, (axes, starts, ends, steps, decrease_axes, none_axes))):
        raise _subscript.fail("give either index, or axes with their starts and ends")
    else:
        pattern, numbers = _subscript.read_indexing(index)
    if isinstance(value, LISTS):
        value = read_list("set_value", "value", value, getattr(x, "dtype", None))
    function = set_value_function(pattern, out is x)
    result: Array = function(x, value, *numbers, out=None if out is x else out)
    return result


def set_value_(
    x: Array,
    value: object,
    axes: Sequence[int] = (),
    starts: Sequence[SupportsIndex] = (),
    ends: Sequence[SupportsIndex] = (),
    steps: Sequence[SupportsIndex] = (),
    decrease_axes: Sequence[int] = (),
    none_axes: Sequence[int] = (),
    *,
    index: object = WHOLE,
) -> Array:
    """`set_value` in place."""
    return set_value(
        x, value, axes, starts, ends, steps, decrease_axes, none_axes, index=index, out=x
    )


@functools.cache
def put_along_axis_function(
    axis: int,
    reduce: str,
    include_self: bool,
    broadcast: bool,
    unique_indices: bool,
    deterministic: bool,
    in_place: bool,
) -> Dispatcher:
    if reduce not in REDUCTIONS:
        problem = f"reduce is {reduce!r}, but must be one of {', '.join(REDUCTIONS)}"
        raise Error(f"tensorx.put_along_axis: error: {problem}")
    flags = map(bool, (include_self, broadcast, unique_indices, deterministic))
    op = _native.PutAlongAxis(clamp(axis), REDUCTIONS[reduce], *flags)
    return dispatch("put_along_axis", op, in_place)


def put_along_axis(
    arr: Array,
    indices: object,
    values: object,
    axis: SupportsIndex,
    reduce: Reduction = "assign",
    include_self: bool = True,
    broadcast: bool = True,
    *,
    unique_indices: bool = False,
    deterministic: bool = False,
    out: Array | None = None,
) -> Array:
    """Gives `arr` with `values` converted and scattered. `out=arr` works in place.

    On a GPU, a bad index is raised by the next `tensorx.synchronize()`.
    """
    if isinstance(indices, LISTS):
        indices = read_indices("put_along_axis", indices)
    if isinstance(values, LISTS):
        values = read_list("put_along_axis", "values", values, getattr(arr, "dtype", None))
    in_place = out is arr
    function = put_along_axis_function(
        axis if type(axis) is int else read_integer(axis),
        reduce,
        include_self,
        broadcast,
        unique_indices,
        deterministic or (reduce != "assign" and wants_determinism(arr)),
        in_place,
    )
    result: Array = function(arr, indices, values, out=None if in_place else out)
    return result


def put_along_axis_(
    arr: Array,
    indices: object,
    values: object,
    axis: SupportsIndex,
    reduce: Reduction = "assign",
    include_self: bool = True,
    broadcast: bool = True,
    *,
    unique_indices: bool = False,
    deterministic: bool = False,
) -> Array:
    """`put_along_axis` in place."""
    return put_along_axis(
        arr,
        indices,
        values,
        axis,
        reduce,
        include_self,
        broadcast,
        unique_indices=unique_indices,
        deterministic=deterministic,
        out=arr,
    )


@functools.cache
def matrix_rank_function(given: tuple[str, ...], hermitian: bool) -> Dispatcher:
    op = _native.MatrixRank("tol" in given, "atol" in given, "rtol" in given, bool(hermitian))
    return dispatch("matrix_rank", op)


def matrix_rank(
    x: object,
    tol: object = None,
    hermitian: bool = False,
    atol: object = None,
    rtol: object = None,
    name: str | None = None,
    *,
    out: object = None,
) -> Any:
    """Counts the singular values of each matrix above `tol`, or `max(atol, rtol * largest)`."""
    tolerances = {"tol": tol, "atol": atol, "rtol": rtol}
    given = {
        role: read_list("matrix_rank", role, value) if isinstance(value, LISTS) else value
        for role, value in tolerances.items()
        if value is not None
    }
    return matrix_rank_function(tuple(given), hermitian)(x, *given.values(), out=out)
