"""What is particular to PyTorch: autograd, lazy views and wrappers."""

import pytest
import tensorx

torch = pytest.importorskip("torch")


def test_a_gradient_is_not_dropped_silently():
    x = torch.ones(2, requires_grad=True)
    with pytest.raises(tensorx.Error, match="requires a gradient"):
        tensorx.concat([x, x])
    with torch.no_grad():
        assert tensorx.concat([x, x]).tolist() == [1] * 4


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.tensor([1j]).conj(),
        lambda: torch.tensor([1j]).conj().imag,
        lambda: torch.ones(2).to_sparse(),
        lambda: torch.ones(2, device="meta"),
    ],
)
def test_tensors_that_are_not_their_memory(make):
    with pytest.raises(tensorx.Error, match="argument 0") as failure:
        tensorx.concat([make()])
    assert "frame #" not in str(failure.value)


def test_a_wrapper_is_refused_and_a_plain_subclass_is_not():
    class Wrapper(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, *given):
            return NotImplemented

    class Tagged(torch.Tensor):
        pass

    with pytest.raises(tensorx.Error, match="a Wrapper only stands for a tensor"):
        tensorx.concat([torch.Tensor._make_wrapper_subclass(Wrapper, (3,), (1,), 3)])
    plain = [torch.ones(1).as_subclass(Tagged), torch.nn.Parameter(torch.ones(1), False)]
    assert tensorx.concat(plain).tolist() == [1, 1]
