"""`order="K"`, against NumPy, whose concatenate keeps the order of its inputs."""

import itertools

import numpy as np
import pytest
import tensorx


def stored(shape, order):
    array = np.arange(np.prod(shape), dtype=np.float32).reshape([shape[dim] for dim in order])
    return array.transpose(np.argsort(order))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_a_shared_order_is_kept(order, axis):
    x = stored((4, 3, 5), order)
    for parts in ([x, x[::-1]], [x.take([], axis), x], [np.broadcast_to(x[0, 0, 0], x.shape), x]):
        result, expected = tensorx.concat(parts, axis, order="K"), np.concatenate(parts, axis)
        assert np.array_equal(result, expected)
        assert result.transpose(order).flags.c_contiguous
    assert tensorx.concat([x, x], axis).flags.c_contiguous


def test_with_no_shared_order_the_result_is_contiguous():
    x, y = stored((2, 3, 4), (2, 0, 1)), stored((2, 3, 4), (1, 2, 0))
    assert tensorx.concat([x, y], order="K").flags.c_contiguous
    stacked = [np.ones((3, 4))[:, None]] * 2
    assert tensorx.concat(stacked, 1, order="K").flags.c_contiguous


def test_errors_and_out_keep_the_callers_axes():
    x, out = stored((2, 3), (1, 0)), np.zeros((4, 3), np.float32)
    assert tensorx.concat([x, x], out=out, order="K") is out
    for parts, axis in [([x, x[:, :2]], 0), ([x, x], 2), ([x, x[0]], 0), ([x, 1], 0)]:
        messages = []
        for order in "CK":
            with pytest.raises(tensorx.Error) as failure:
                tensorx.concat(parts, axis, order=order)
            messages.append(str(failure.value))
        assert messages[0] == messages[1]


def test_every_library(library):
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    result = tensorx.concat([library.transpose(library.to(x))] * 2, order="K")
    assert np.array_equal(library.back(library.transpose(result)), np.concatenate([x, x], 1))
