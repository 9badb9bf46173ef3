"""The known reasons why Paddle's indexing differs from NumPy's, and so from TensorX's.

Each is a test of the call and of both results, which are None for a refusal or a crash.
docs/paddle.md describes them under the same names.
"""

import numpy as np

_RULES = []


def rule(*ops):
    def register(applies):
        _RULES.append((ops, applies))
        return applies

    return register


def explain(call, ours, theirs):
    for ops, applies in _RULES:
        if call.op in ops and applies(call, ours, theirs):
            return applies.__name__
    return None


def _pickers(call):
    return [np.asarray(entry) for entry in call.key if isinstance(entry, (np.ndarray, list, bool))]


def _slices(call):
    return [entry for entry in call.key if isinstance(entry, slice)]


def _select(call):
    """Gives the selection, or NumPy's error."""
    try:
        return np.asarray(call.x[call.key])
    except (IndexError, ValueError) as error:
        return error


@rule("index_put", "take_along_axis")
def scalar_x(call, ours, theirs):
    return call.x.ndim == 0 and theirs is None


@rule("take_along_axis")
def take_from_empty_axis(call, ours, theirs):
    return ours is None and call.x.shape[call.axis] == 0


@rule("get_value", "index_put")
def entries_unchecked(call, ours, theirs):
    return ours is None and _pickers(call) and "out of bounds" in str(_select(call))


@rule("get_value", "index_put")
def newaxis_beside_arrays(call, ours, theirs):
    return any(entry is None for entry in call.key) and _pickers(call)


@rule("index_put")
def no_indices(call, ours, theirs):
    is_empty = any(not p.any() if p.dtype == bool else p.size == 0 for p in _pickers(call))
    return ours is not None and theirs is None and is_empty


@rule("index_put")
def value_of_empty_selection(call, ours, theirs):
    return ours is None and getattr(_select(call), "size", None) == 0


@rule("index_put")
def surplus_ones(call, ours, theirs):
    return ours is not None and call.value.ndim > _select(call).ndim


@rule("get_value", "index_put")
def negative_step_beside_arrays(call, ours, theirs):
    return any((entry.step or 1) < 0 for entry in _slices(call)) and _pickers(call)


@rule("get_value", "index_put")
def mask_of_several_dimensions(call, ours, theirs):
    has_company = len(_pickers(call)) > 1 or any(entry is ... for entry in call.key)
    return has_company and any(p.dtype == bool and p.ndim > 1 for p in _pickers(call))


@rule("get_value", "index_put")
def ellipsis_between_indices(call, ours, theirs):
    kinds = {type(entry) for entry in call.key}
    return {int, list, type(...)} <= kinds


@rule("get_value")
def shape_of_empty_read(call, ours, theirs):
    both_give = ours is not None and theirs is not None
    return both_give and any(picker.size == 0 for picker in _pickers(call))


@rule("index_put")
def second_newaxis(call, ours, theirs):
    return theirs is None and sum(entry is None for entry in call.key) > 1


@rule("index_put")
def zero_step_in_empty_x(call, ours, theirs):
    return call.x.size == 0 and any(entry.step == 0 for entry in _slices(call))
