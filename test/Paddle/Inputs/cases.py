"""One call of each op, and what can come of it, in terms that belong to neither side."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Concat:
    inputs: list
    axis: int
    op = "concat"


@dataclass
class Split:
    x: np.ndarray
    sizes: list
    axis: int
    op = "split"


@dataclass
class SetValue:
    x: np.ndarray
    value: np.ndarray
    subscript: tuple
    op = "set_value"


@dataclass
class PutAlongAxis:
    x: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    axis: int
    reduce: str = "assign"
    include_self: bool = True
    broadcast: bool = True
    unique_indices: bool = False
    deterministic: bool = False
    op = "put_along_axis"


@dataclass
class MatrixRank:
    x: np.ndarray
    tolerances: dict
    hermitian: bool = False
    op = "matrix_rank"


@dataclass
class Outcome:
    """Exactly one of the fields is set."""

    results: list | None = None
    refusal: str | None = None
    crash: str | None = None

    @property
    def accepted(self):
        return self.results is not None

    @property
    def refused(self):
        return self.refusal is not None

    @property
    def crashed(self):
        return self.crash is not None


def agree(case, left, right):
    """Both refuse, or both give the same results. A crash agrees with nothing."""
    if not (left.accepted and right.accepted):
        return left.refused and right.refused
    computed = case.op == "put_along_axis" and case.reduce != "assign"
    same = _same_numbers if computed else _same_bits
    return len(left.results) == len(right.results) and all(
        a.shape == b.shape and a.dtype == b.dtype and same(a, b)
        for a, b in zip(left.results, right.results, strict=True)
    )


def _same_bits(a, b):
    return a.tobytes() == b.tobytes()


def _same_numbers(a, b):
    """Arithmetic fixes neither the payload of a NaN nor which zero is the lesser."""
    return bool(np.all((a == b) | ((a != a) & (b != b))))
