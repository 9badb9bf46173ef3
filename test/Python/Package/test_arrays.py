"""What holds for the arrays of every library."""

import numpy as np
import pytest
import tensorx
from harness import DTYPES, random_bits, same_bits

APPEND = """
func.func @main(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = tx.concat axis(1) %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
"""
A = np.arange(6, dtype=np.float32).reshape(2, 3)
B = -np.arange(4, dtype=np.float32).reshape(2, 2)


@pytest.mark.parametrize("name", DTYPES)
def test_every_type_keeps_its_bits(library, name):
    if not library.has(DTYPES[name]):
        pytest.skip("the library has no such type")
    rng = np.random.default_rng(1)
    parts = [random_bits(rng, (3, width), name) for width in (5, 2)]
    joined = library.back(tensorx.concat([library.to(part) for part in parts], -1))
    assert joined.dtype == parts[0].dtype and same_bits(joined, np.concatenate(parts, -1))


def test_empty_arrays(library):
    none = library.to(A[:, :0])
    assert library.back(tensorx.concat([none, none], 1)).shape == (2, 0)
    assert same_bits(library.back(tensorx.concat([none, library.to(A)], 1)), A)


def test_results_are_new_each_time(library):
    main = tensorx.compile(APPEND, library.target).main
    first = main(library.to(A), library.to(B))
    second = main(library.to(B), library.to(A))
    assert same_bits(library.back(first), np.hstack([A, B]))
    assert same_bits(library.back(second), np.hstack([B, A]))


def test_views_in_and_out(library):
    main = tensorx.compile(APPEND, library.target).main
    a, b = library.transpose(library.to(A.T)), library.to(B)
    assert same_bits(library.back(main(a, b)), np.hstack([A, B]))

    storage = library.to(np.zeros((5, 2), np.float32))
    out = library.transpose(storage)
    if not library.is_mutable:
        with pytest.raises(tensorx.Error, match="result 0 is read-only"):
            main(a, b, out=out)
        return
    assert main(a, b, out=out) is out
    assert same_bits(library.back(storage), np.hstack([A, B]).T)


def test_in_place(library):
    x = library.to(A)
    if not library.is_mutable:
        with pytest.raises(tensorx.Error, match="argument 0 is read-only"):
            tensorx.set_value_(x, 9, index=0)
        return
    assert tensorx.set_value_(x, 9, index=np.s_[:, ::-2]) is x
    assert library.back(x).tolist() == [[9, 1, 9], [9, 4, 9]]


def test_ranks_are_64_bits(library):
    ranks = library.back(tensorx.matrix_rank(library.to(np.stack([A, 0 * A]))))
    assert ranks.dtype == np.int64 and ranks.tolist() == [2, 0]


def test_a_bad_index_is_raised_once(library):
    x, indices = library.to(A), library.to(np.array([[7]]))
    with pytest.raises(tensorx.Error, match="put_along_axis: index 7 is out of range"):
        tensorx.put_along_axis(x, indices, 1.0, 1)
        tensorx.synchronize()
    tensorx.synchronize()
    fine = tensorx.put_along_axis(x, library.to(np.array([[-1]])), 1.0, 1, "add")
    assert library.back(fine).tolist() == [[0, 1, 3], [3, 4, 6]]


def test_the_result_follows_the_first_array(library):
    assert same_bits(library.back(tensorx.concat([library.to(A), B], 1)), np.hstack([A, B]))
    mixed = tensorx.concat([B, library.to(A)], 1)
    assert type(mixed) is np.ndarray and same_bits(mixed, np.hstack([B, A]))


def test_arrays_as_axes_and_sizes(library):
    x, one = library.to(A), library.to(np.array([1], np.int32))
    assert tuple(tensorx.concat([x, x], one).shape) == (2, 6)
    assert tuple(tensorx.split(x, [one, -1], one[0])[1].shape) == (2, 2)
    assert library.back(tensorx.set_value(x, 9, index=one[0]))[1].tolist() == [9, 9, 9]


@pytest.mark.parametrize("index", [True, False, [False, True], 1, [1], [0, -1, 0], [[1], [0]]])
def test_index_arrays_and_masks(library, index):
    x, key, expected = library.to(A), library.to(np.array(index)), A.copy()
    assert same_bits(library.back(tensorx.get_value(x, key)), A[np.array(index)])
    expected[np.array(index)] = 9
    assert same_bits(library.back(tensorx.set_value(x, 9, index=key)), expected)


def test_take_along_axis(library):
    taken = tensorx.take_along_axis(library.to(A), library.to(np.array([[2, -3]], np.int32)), 1)
    assert same_bits(library.back(taken), A[:, [2, 0]])


def test_a_fraction_is_no_index(library):
    with pytest.raises(tensorx.Error, match="must hold integers or truth values"):
        tensorx.set_value(library.to(A), 9, index=library.to(np.array(0.7)))
