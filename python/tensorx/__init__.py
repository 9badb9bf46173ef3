"""concat, split, set_value, put_along_axis and matrix_rank, compiled for any DLPack array."""

from ._module import Function, Module, compile
from ._native import Error
from ._ops import (
    concat,
    matrix_rank,
    put_along_axis,
    put_along_axis_,
    set_value,
    set_value_,
    split,
)
from ._process import empty_cache, set_num_threads, synchronize

__all__ = [
    "Error",
    "Function",
    "Module",
    "compile",
    "concat",
    "empty_cache",
    "matrix_rank",
    "put_along_axis",
    "put_along_axis_",
    "set_num_threads",
    "set_value",
    "set_value_",
    "split",
    "synchronize",
]
