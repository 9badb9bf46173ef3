"""Asks Paddle in another element type where it has no CPU kernel for the call's own."""

from dataclasses import replace

import numpy as np
from cases import Outcome
from elements import DTYPES, FP8, element_of

_MISSING_KERNELS = {
    "split": FP8,
    "set_value": FP8,
    "put_along_axis": ("i1", "i8", "f16", "bf16", *FP8, "complex<f32>", "complex<f64>"),
}
_MOVED_OPERANDS = {"split": ("x",), "set_value": ("x", "value"), "put_along_axis": ("x", "values")}
_WIDER = {"i8": "i64", "f16": "f64", "bf16": "f64"}


def needs_stand_in(case):
    elements = {element_of(data) for data in _operands(case).values()}
    if len(elements) != 1 or not elements <= set(_MISSING_KERNELS[case.op]):
        return False
    return _only_moves(case) or elements <= _WIDER.keys()


def call_with_stand_in(worker, case):
    restated, restore = _numbered(case) if _only_moves(case) else _widened(case)
    outcome = worker.call(restated)
    return Outcome(results=list(map(restore, outcome.results))) if outcome.accepted else outcome


def _operands(case):
    return {name: getattr(case, name) for name in _MOVED_OPERANDS.get(case.op, ())}


def _only_moves(case):
    return case.op != "put_along_axis" or case.reduce == "assign"


def _numbered(case):
    """Paddle moves a serial number for each element, and the bits follow their numbers."""
    numbers, first = {}, 0
    for name, data in _operands(case).items():
        numbers[name] = np.arange(first, first + data.size, dtype=np.int64).reshape(data.shape)
        first += data.size
    pool = np.concatenate([data.ravel() for data in _operands(case).values()])

    def look_up(result):
        # Paddle may answer an invalid call with numbers that it was never given.
        return pool.take(result.ravel(), mode="clip").reshape(result.shape)

    return replace(case, **numbers), look_up


def _widened(case):
    wider = DTYPES[_WIDER[element_of(case.x)]]
    operands = {name: data.astype(wider) for name, data in _operands(case).items()}
    return replace(case, **operands), lambda result: result.astype(case.x.dtype)
