"""Operands that come as nested lists."""

from typing import Any

from ._native import Error

LISTS = (list, tuple, range)


def read_list(function: str, role: str, items: Any, dtype: object = None) -> Any:
    """Gives a NumPy array. If `dtype` is any library's integer type, each number must fit it."""
    import numpy

    name = str(dtype).rpartition(".")[2]
    try:
        array = numpy.array(items, name if "int" in name else None)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Error(f"tensorx.{function}: error: {role} is no array: {error}") from error
    if array.dtype.kind in "OSU":
        raise Error(f"tensorx.{function}: error: {role} must hold numbers of at most 64 bits")
    return array


def read_indices(function: str, items: Any) -> Any:
    """A fraction or a truth value stays what it is, and is refused later."""
    array = read_list(function, "indices", items)
    return array if array.size else array.astype("int64")
