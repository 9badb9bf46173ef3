"""Values of another type than their destination, numbers and nested lists."""

import itertools

import numpy as np
import pytest
import tensorx
from harness import DTYPES

# Each type is a source and a destination of every kind of type.
KINDS = [["i1"], ["i8", "ui16", "i32", "ui64"], ["ui8", "i16", "ui32", "i64"]]
KINDS += [["f16", "f8E5M2", "f64"], ["bf16", "f32", "f8E4M3FN"], ["complex<f32>", "complex<f64>"]]
PAIRS = [
    (first[(i + 1 + j) % len(first)], second[(i + j // 2) % len(second)])
    for (i, first), (j, second) in itertools.product(enumerate(KINDS), repeat=2)
    if "complex" in second[0] or "complex" not in first[0]
]
PAIRS += [("f64", "f32"), ("f64", "f16"), ("i64", "f32"), ("i32", "i64"), ("f16", "bf16")]
NUMBERS = np.array([0, -0.0, 0.4, 1, 2.5, -2.5, 3.999, 100, -100, 200.7])


@pytest.mark.parametrize(("source", "dest"), PAIRS)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_value_converts_as_in_numpy(source, dest):
    numbers = NUMBERS * (1 + 0.5j if "complex" in source else 1)
    whole = "i" in source and source != "i1"
    value = (numbers.astype(int) if whole else numbers).astype(DTYPES[source])
    wide = value if whole or "complex" in source else value.astype(np.float64)
    expected = (wide.astype(int) if "i" in dest and dest != "i1" else wide).astype(DTYPES[dest])
    result = tensorx.set_value(np.ones((2, len(value)), DTYPES[dest]), value, index=...)
    assert result.tobytes() == expected.tobytes() * 2


def test_conversions_on_every_library(library):
    x, value = np.zeros((3, 4), np.float16), np.arange(8.0).reshape(4, 2) + 0.5
    given = library.transpose(library.to(value))
    result = tensorx.set_value(library.to(x), given, index=np.s_[1:])
    assert library.back(result).tolist() == [[0] * 4, *value.T.tolist()]
    result = tensorx.put_along_axis(library.to(x.astype(np.int32)), [[2], [2]], given, 0, "add")
    assert library.back(result).tolist() == [[0] * 4, [0] * 4, [1, 5, 9, 13]]
    result = tensorx.set_value(library.to(x.astype(np.int8)), [1, 2.5, True, -4], index=...)
    assert library.back(result).tolist() == [[1, 2, 1, -4]] * 3


def test_a_list_of_arrays(library):
    kind = DTYPES["bf16"] if library.has(DTYPES["bf16"]) else np.float16
    row = library.to(np.array([1.5, 2], kind))
    assert tensorx.set_value(np.zeros((2, 2)), [row, (3, 4)]).tolist() == [[1.5, 2], [3, 4]]


def test_extreme_values_are_defined():
    value = np.array([np.nan, np.inf, -1e300, 2.0**63, 2.0**64 - 2048])
    result = tensorx.set_value(np.zeros(5, np.uint64), value)
    assert result.tolist() == [2**63] * 4 + [2**64 - 2048]
    assert tensorx.set_value(np.zeros(5, bool), value).all()
    # By way of f32, this would round twice, and so down.
    assert tensorx.set_value(np.float16([0]), np.array(1 + 2**-11 + 2**-40)) == 1 + 2**-10


def test_a_value_that_is_the_destinations_memory():
    x = np.arange(6, dtype=np.int32)
    expected = x.view(np.int16)[:6].tolist()
    assert tensorx.set_value_(x, x.view(np.int16)[:6]).tolist() == expected


@pytest.mark.parametrize(
    ("dtype", "number"),
    [
        (np.int32, 2.5),
        (np.int8, -2.5),
        (np.uint64, 2**64 - 1),
        (np.int64, 2**63 - 1),
        (np.int16, np.float32(7.9)),
        (np.int16, np.True_),
        (bool, 2),
        (bool, 0.5),
        (bool, np.float16(0)),
        (np.float32, np.int64(3)),
        (np.complex64, 2),
        (np.float64, 2**70),
    ],
)
def test_a_number_converts_as_in_numpy(dtype, number):
    expected = np.ones(2, dtype)
    expected[0] = number
    assert np.array_equal(tensorx.set_value(np.ones(2, dtype), number, index=0), expected)
    assert np.array_equal(tensorx.set_value(np.ones(2, dtype), [number, 1]), expected)
    assert np.array_equal(tensorx.put_along_axis(np.ones(2, dtype), [0], number, 0), expected)


def test_tolerances_and_indices_of_any_type():
    x = np.diag([4.0, 2.0, 0.25])
    for tol in (np.array([1, 3]), np.float16([1, 3]), [1, 3.0]):
        assert tensorx.matrix_rank(x, tol).tolist() == [2, 1]
    assert tensorx.put_along_axis(x[0], np.uint8([2]), (7,), 0).tolist() == [4, 0, 7]
    assert tensorx.put_along_axis(x[0], [], [], 0).tolist() == [4, 0, 0]
    with pytest.raises(tensorx.Error, match=f"index {2**64 - 1} is out of range"):
        tensorx.put_along_axis(x[0], np.uint64([2**64 - 1]), 1, 0)


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (300, "does not fit in i8"),
        (300.5, "does not fit in i8"),
        (float("nan"), "NaN"),
        ([300], "out of bounds for int8"),
        ([[1], [1, 2]], "value is no array"),
        ([None], "value is no array"),
        ("1", "expected a number"),
        (["1"], "it holds a str"),
        ([np.array([300])], "out of bounds for int8"),
        ([np.int64(300)], "out of bounds for int8"),
        ([np.ma.array(1, mask=True)], "masked"),
        (np.complex64(1j), "would lose its imaginary part"),
        (1j, "complex"),
        (np.array([1j]), "would lose its imaginary part"),
    ],
)
def test_what_cannot_be_converted(value, problem):
    with pytest.raises(tensorx.Error, match=problem):
        tensorx.set_value(np.zeros(2, np.int8), value)
