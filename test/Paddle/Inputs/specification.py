"""What the op descriptions demand, one element at a time.

It sorts the calls that can share a program from those that must fail alone, and it judges
TensorX wherever a rule excuses Paddle. A refusal names the constraint in TxOps.td.
"""

from collections import defaultdict
from functools import reduce

import numpy as np
from cases import Outcome
from elements import FLOATS, INTEGERS, SOLVABLE, element_of


class Broken(Exception):
    pass


def specified(case):
    try:
        with np.errstate(all="ignore"):
            return Outcome(results=_OPS[case.op](case))
    except Broken as constraint:
        return Outcome(refusal=str(constraint))


def _check(constraint, holds):
    if not holds:
        raise Broken(constraint)


def _stretches(source, target):
    pairs = zip(reversed(source), reversed(target), strict=False)
    return len(source) <= len(target) and all(have in (1, want) for have, want in pairs)


def _with_extent(shape, axis, extent):
    shape = list(shape)
    shape[axis] = extent
    return tuple(shape)


def _concat(case):
    first = case.inputs[0]
    _check("C1", all((x.dtype, x.ndim) == (first.dtype, first.ndim) for x in case.inputs))
    _check("C2", case.axis in range(-first.ndim, first.ndim))
    _check("C3", len({_with_extent(x.shape, case.axis, 0) for x in case.inputs}) == 1)
    return [np.concatenate(case.inputs, case.axis)]


def _split(case):
    _check("C2", case.axis in range(-case.x.ndim, case.x.ndim))
    _check("C3", min(case.sizes) >= 0)
    _check("C4", sum(case.sizes) == case.x.shape[case.axis])
    return np.split(case.x, np.cumsum(case.sizes)[:-1], case.axis)


def _named_dimensions(subscript, rank):
    """The indices and slices of a subscript, by the dimension that each one names."""
    entries = [entry for entry in subscript if entry is not None]
    cut = entries.index(...) if ... in entries else len(entries)
    tail = entries[cut + 1 :]
    return dict(enumerate(entries[:cut])) | dict(enumerate(tail, rank - len(tail)))


def selection(x, subscript):
    """A view, even of a single element."""
    return x[subscript if ... in subscript else (*subscript, ...)]


def _set_value(case):
    x, value, subscript = case.x, case.value, case.subscript
    _check("C1", value.dtype == x.dtype)
    ellipses = subscript.count(...)
    _check("C2", ellipses <= 1 and len(subscript) - ellipses - subscript.count(None) <= x.ndim)
    for dimension, entry in _named_dimensions(subscript, x.ndim).items():
        if isinstance(entry, slice):
            _check("C4", entry.step != 0)
        else:
            _check("C3", -x.shape[dimension] <= entry < x.shape[dimension])
    result = x.copy()
    window = selection(result, subscript)
    _check("C5", _stretches(value.shape, (1,) * value.ndim + window.shape))
    window[...] = value
    return [result]


def updates_by_slot(case):
    """The values that reach each slot of x, in row-major order."""
    shape, indices, values = case.x.shape or (1,), np.atleast_1d(case.indices), case.values
    _check("C2", indices.ndim == len(shape) and case.axis in range(-len(shape), len(shape)))
    if indices.size == 0:
        return {}
    limit = _with_extent(shape, case.axis, indices.shape[case.axis])
    if case.broadcast:
        _check("C3", _stretches(indices.shape, limit) and _stretches(values.shape, limit))
        indices = np.broadcast_to(indices, limit)
    else:
        _check("C4", np.less_equal(indices.shape, limit).all())
    if case.broadcast or values.ndim == 0:
        values = np.broadcast_to(values, indices.shape)
    _check("C4", values.ndim == len(shape) and np.less_equal(indices.shape, values.shape).all())

    extent = shape[case.axis]
    updates = defaultdict(list)
    for position in np.ndindex(indices.shape):
        index = int(indices[position])
        _check("C5", -extent <= index < extent)
        # A view of rank 0, since NumPy's scalars may quiet a NaN.
        updates[_with_extent(position, case.axis, index % extent)].append(values[(*position, ...)])
    return updates


def _combine(reduction, terms):
    step = {"mul": np.multiply, "amin": np.minimum, "amax": np.maximum}.get(reduction, np.add)
    total = reduce(step, terms)
    if reduction != "mean":
        return total
    if element_of(total) in INTEGERS:
        return int(total) // len(terms)
    return float(total) / len(terms)


def _put_along_axis(case):
    _check("C1", case.values.dtype == case.x.dtype)
    _check("C1", case.reduce == "assign" or element_of(case.x) in INTEGERS + FLOATS)
    _check("index type", element_of(case.indices) in INTEGERS)
    result = np.atleast_1d(case.x.copy())
    for slot, terms in updates_by_slot(case).items():
        if case.reduce == "assign":
            result[(*slot, ...)] = terms[-1]
        else:
            result[slot] = _combine(case.reduce, [result[slot]] * case.include_self + terms)
    return [result.reshape(case.x.shape)]


def _rank_of(matrix, hermitian, tol=None, atol=0, rtol=None):
    if hermitian:
        below = np.tril(matrix, -1)
        matrix = below + below.conj().T + np.diag(matrix.diagonal().real)
    _check("C5", np.isfinite(matrix).all())
    singular_values = np.linalg.svd(matrix.astype(np.complex128), compute_uv=False)
    if rtol is None:
        rtol = 0 if atol else np.finfo(matrix.dtype).eps * max(matrix.shape)
    if tol is None:
        tol = max(atol, rtol * singular_values[0])
    return np.count_nonzero(singular_values > max(tol, 0))


def _matrix_rank(case):
    x, tolerances = case.x, case.tolerances
    _check("element type", element_of(x) in SOLVABLE)
    _check("C1", x.ndim >= 2)
    _check("C2", "tol" not in tolerances or len(tolerances) == 1)
    shapes = [x.shape[:-2], *(t.shape for t in tolerances.values())]
    try:
        ranks = np.zeros(np.broadcast_shapes(*shapes), np.int64)
    except ValueError:
        raise Broken("C3") from None
    if x.size == 0:
        return [ranks]
    _check("C4", not case.hermitian or x.shape[-2] == x.shape[-1])
    matrices = np.broadcast_to(x, ranks.shape + x.shape[-2:])
    for position in np.ndindex(ranks.shape):
        limits = {
            name: np.broadcast_to(t, ranks.shape)[position].astype(x.real.dtype)
            for name, t in tolerances.items()
        }
        ranks[position] = _rank_of(matrices[position], case.hermitian, **limits)
    return [ranks]


_OPS = {
    "concat": _concat,
    "split": _split,
    "set_value": _set_value,
    "put_along_axis": _put_along_axis,
    "matrix_rank": _matrix_rank,
}
