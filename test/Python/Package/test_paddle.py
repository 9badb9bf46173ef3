"""What is particular to Paddle."""

import pytest
import tensorx

paddle = pytest.importorskip("paddle")


def test_a_parameter_is_taken_only_under_no_grad():
    weight = paddle.nn.Linear(1, 2).weight
    with pytest.raises(tensorx.Error, match="requires gradients"):
        tensorx.set_value_(weight, 3)
    with paddle.no_grad():
        assert tensorx.set_value_(weight, 3) is weight
    assert weight.tolist() == [[3, 3]]
