"""Index arrays and masks: their options, views and errors."""

import indexing
import numpy as np
import pytest
import tensorx
from harness import DTYPES, random_bits, same_bits

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@pytest.mark.parametrize("name", DTYPES)
def test_every_type_keeps_its_bits(name):
    x, mask = random_bits(np.random.default_rng(1), (5, 7), name), np.eye(5, 7, dtype=bool)
    assert same_bits(tensorx.get_value(x, np.s_[[4, 0], 1:]), x[[4, 0], 1:])
    assert same_bits(
        tensorx.set_value(x, x[0, 1:2].reshape(()), index=mask), np.where(mask, x[0, 1], x)
    )


def test_views_and_out():
    x, out = X.T[::-1], np.zeros(60, np.float32)
    mask, rows = (X % 3 > 0).T[::-1], np.arange(4, dtype=np.int8)[::-2]
    result = out[::-2][:16]
    assert tensorx.get_value(x, mask, out=result) is result and same_bits(result.copy(), x[mask])
    assert same_bits(tensorx.get_value(x, (rows, mask[0, :, 0])), x[rows, mask[0, :, 0]])
    with pytest.raises(tensorx.Error, match=r"is tensor<60xf32>, but expected tensor<16xf32>"):
        tensorx.get_value(x, mask, out=out)


def test_a_result_may_overlap_its_source():
    x = np.arange(1000)
    assert tensorx.get_value(x, x[::-1], out=x).tolist() == list(range(999, -1, -1))


def test_any_byte_of_a_mask_is_true():
    mask = np.uint8([0, 2, 128, 0, 255] * 99).view(bool)
    assert (
        tensorx.get_value(np.arange(495), mask).tolist() == np.flatnonzero(mask.view("u1")).tolist()
    )


@pytest.mark.parametrize("reduce", ["add", "mul", "mean", "amin", "amax"])
@pytest.mark.parametrize("include_self", [False, True])
def test_reductions(reduce, include_self):
    for key in [(np.array([1, 1, 0]), slice(1, None), np.array(2)), (X[..., 0] > 5,), (0, 1)]:
        value = np.float32(np.arange(X[key].size).reshape(X[key].shape))
        result = tensorx.set_value(X, value, index=key, reduce=reduce, include_self=include_self)
        assert same_bits(result, indexing.update(X, key, value, reduce, include_self))


@pytest.mark.parametrize("mode", ["skip", "clamp"])
def test_out_of_range(mode):
    key = np.array(-1), slice(None), np.array([3, 4])
    for some in (key, key[1:]):
        assert same_bits(tensorx.get_value(X, some, out_of_range=mode), indexing.get(X, some, mode))
        result = tensorx.set_value(X, 7, index=some, out_of_range=mode)
        assert same_bits(result, indexing.update(X, some, np.float32(7), out_of_range=mode))
    put = tensorx.put_along_axis(np.zeros(2), [-1, 1], 1, 0, "add", out_of_range=mode)
    assert put.tolist() == [mode == "clamp", 1]
    with pytest.raises(tensorx.Error, match="index 2 is out of range"):
        tensorx.get_value(X, 2, out_of_range=mode)


@pytest.mark.parametrize(
    "index, options, message",
    [
        ([0, 2], {}, "index 2 is out of range for dimension 0 of extent 2"),
        ([True] * 3, {}, "a mask has extent 3 for dimension 0 of extent 2"),
        ([[0], [0, 1]], {}, "indices is no array"),
        ([0.5], {}, "must hold integers or truth values"),
        (0.5, {}, "expected an integer, a slice"),
        ("name", {}, "expected an integer, a slice"),
        ((0, 0, 0, [0]), {}, "names 4 dimensions of a source of rank 3"),
        ([0], {"out_of_range": "wrap"}, "out_of_range is 'wrap'"),
    ],
)
def test_errors(index, options, message):
    with pytest.raises(tensorx.Error, match=message):
        tensorx.get_value(X, index, **options)
