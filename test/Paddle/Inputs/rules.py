"""The known reasons why Paddle's outcome differs from the specified one.

A rule excuses Paddle only: it is consulted after TensorX has met the specification. Each is a
test of the call, the constraint that it breaks (None if it is valid) and Paddle's outcome.
docs/paddle.md describes them under the same names.
"""

import numpy as np
from elements import element_of
from specification import selection, specified, updates_by_slot

_RULES = []


def rule(op):
    def register(applies):
        _RULES.append((op, applies))
        return applies

    return register


def explain(case, expected, paddle):
    for op, applies in _RULES:
        if op == case.op and applies(case, expected.refusal, paddle):
            return applies.__name__
    return None


def _says(paddle, *phrases):
    return paddle.refused and any(phrase in paddle.refusal for phrase in phrases)


@rule("split")
def inferred_size(case, broken, paddle):
    negative = [size for size in case.sizes if size < 0]
    return broken == "C3" and negative == [-1] and paddle.accepted


@rule("split")
def sizes_of_empty_axis(case, broken, paddle):
    return broken in ("C3", "C4") and case.x.shape[case.axis] == 0 and paddle.accepted


@rule("set_value")
def value_is_cast(case, broken, paddle):
    return broken == "C1" and paddle.accepted


@rule("set_value")
def value_shape_of_empty_x(case, broken, paddle):
    return broken == "C5" and case.x.size == 0 and paddle.accepted


@rule("set_value")
def empty_value(case, broken, paddle):
    return broken == "C5" and case.value.size == 0 and paddle.accepted


@rule("set_value")
def zero_step_in_empty_x(case, broken, paddle):
    return broken == "C4" and case.x.size == 0 and paddle.accepted


@rule("set_value")
def scalar_destination(case, broken, paddle):
    return not broken and case.x.ndim == 0 and _says(paddle, "rank of input should be less than")


@rule("set_value")
def surplus_ones_over_whole_x(case, broken, paddle):
    if broken or selection(case.x, case.subscript).shape != case.x.shape:
        return False
    return case.value.size == 1 and case.value.ndim > case.x.ndim and _says(paddle, "expand_v2")


@rule("set_value")
def second_newaxis(case, broken, paddle):
    return not broken and case.subscript.count(None) > 1 and _says(paddle, "must match the shape")


@rule("set_value")
def step_overflow(case, broken, paddle):
    steps = [entry.step or 1 for entry in case.subscript if isinstance(entry, slice)]
    return not broken and any(abs(step) == 2**63 - 1 for step in steps) and not paddle.crashed


def _off_axis(case, compare):
    """Compares the extents of the indices with those of x."""
    return np.delete(compare(case.indices.shape, case.x.shape), case.axis)


@rule("put_along_axis")
def scalar_x_or_indices(case, broken, paddle):
    has_scalar = 0 in (case.x.ndim, case.indices.ndim)
    return not broken and has_scalar and _says(paddle, "'axis'", "`indices` and `arr`")


@rule("put_along_axis")
def shapes_of_empty_indices(case, broken, paddle):
    complaints = ("expand_v2", "`indices` and `values`", "Size does not match")
    return not broken and case.indices.size == 0 and _says(paddle, *complaints)


@rule("put_along_axis")
def value_type_of_empty_call(case, broken, paddle):
    is_empty = 0 in (case.x.size, case.indices.size)
    return broken == "C1" and case.values.dtype != case.x.dtype and is_empty and paddle.accepted


@rule("put_along_axis")
def index_into_empty_x(case, broken, paddle):
    return broken == "C5" and case.x.size == 0 and paddle.accepted


@rule("put_along_axis")
def indices_unchecked_off_axis(case, broken, paddle):
    if broken not in ("C3", "C4") or paddle.refused or not 0 < case.indices.ndim == case.x.ndim:
        return False
    is_unchecked = case.broadcast or case.values.ndim == 0
    return is_unchecked and _off_axis(case, np.greater).any()


@rule("put_along_axis")
def long_indices_not_expanded(case, broken, paddle):
    if broken not in (None, "C3") or not case.broadcast or case.indices.ndim != case.x.ndim:
        return False
    is_longer = np.greater(case.indices.shape, case.x.shape).any()
    is_unexpanded = is_longer and _off_axis(case, np.not_equal).any()
    return is_unexpanded and (paddle.accepted or _says(paddle, "expand_v2"))


def _terms_by_slot(case):
    updates = updates_by_slot(case)
    return {slot: [case.x[slot]] * case.include_self + updates[slot] for slot in updates}


def _differs_only_in(slots, case, paddle):
    (expected,), (actual,) = specified(case).results, paddle.results
    differs = (expected != actual) & ~((expected != expected) & (actual != actual))
    return set(map(tuple, np.argwhere(differs))) <= set(slots)


@rule("put_along_axis")
def nan_in_amin_amax(case, broken, paddle):
    if broken or case.reduce not in ("amin", "amax") or not paddle.accepted:
        return False
    slots = [slot for slot, terms in _terms_by_slot(case).items() if np.isnan(terms).any()]
    return _differs_only_in(slots, case, paddle)


@rule("put_along_axis")
def narrow_indices(case, broken, paddle):
    return not broken and element_of(case.indices) == "i16" and _says(paddle, "int16")


@rule("put_along_axis")
def count_of_mean(case, broken, paddle):
    if broken or case.reduce != "mean" or element_of(case.x) != "ui8" or paddle.refused:
        return False
    counts = {slot: len(terms) for slot, terms in _terms_by_slot(case).items()}
    if paddle.crashed:
        return any(count % 256 == 0 for count in counts.values())
    return _differs_only_in([slot for slot in counts if counts[slot] > 255], case, paddle)


@rule("put_along_axis")
def stand_in_sum_does_not_wrap(case, broken, paddle):
    if broken or case.reduce != "mean" or element_of(case.x) != "i8" or not paddle.accepted:
        return False
    sums = {slot: sum(map(int, terms)) for slot, terms in _terms_by_slot(case).items()}
    return _differs_only_in([slot for slot in sums if not -128 <= sums[slot] < 128], case, paddle)


@rule("matrix_rank")
def tolerance_shape_of_empty_x(case, broken, paddle):
    if broken not in (None, "C3") or case.x.size or not case.tolerances or not paddle.accepted:
        return False
    return paddle.results[0].shape == case.x.shape[:-2] and not paddle.results[0].any()


@rule("matrix_rank")
def non_finite_matrix(case, broken, paddle):
    return broken == "C5" and (case.hermitian or np.isinf(case.x).any()) and paddle.accepted


@rule("matrix_rank")
def negative_threshold(case, broken, paddle):
    if broken or case.tolerances.keys() != {"atol", "rtol"} or not paddle.accepted:
        return False
    is_negative = (case.tolerances["atol"] < 0) & (case.tolerances["rtol"] < 0)
    (expected,), (actual,) = specified(case).results, paddle.results
    return expected.shape == actual.shape and np.all((expected == actual) | is_negative)
