"""What is particular to PyTorch: autograd, lazy views, streams and graphs."""

import subprocess
import sys

import pytest
import tensorx

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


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


@needs_gpu
def test_a_side_stream_orders_the_call_and_does_not_block():
    x, side = torch.zeros(1 << 20, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        tensorx.concat([x, x])
        torch.cuda._sleep(500_000_000)
        x += 1
        joined = tensorx.concat([x, x])
        assert not side.query()
        assert joined.sum().item() == 2 << 20


@needs_gpu
def test_a_call_replays_in_a_graph():
    x, side, graph = torch.zeros(4, device="cuda"), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    indices = torch.tensor([1, 1, 3] * 50, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        tensorx.put_along_axis_(x, indices, 0, 0, "add")
    with torch.cuda.graph(graph, stream=side):
        tensorx.put_along_axis_(x, indices, 1, 0, "add")
    graph.replay()
    graph.replay()
    assert x.tolist() == [0, 200, 0, 100]


@needs_gpu
def test_an_error_that_nobody_asked_for_is_printed():
    program = """
import tensorx, torch
tensorx.put_along_axis(torch.zeros(2).cuda(), torch.tensor([5]).cuda(), 1, 0)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0 and "index 5 is out of range" in done.stderr
