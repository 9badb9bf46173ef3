"""Streams, graphs and scratch memory, on a GPU or on the stand-ins for its libraries."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorx

ABOUT_A_SECOND = 2_000_000_000


def make(torch, numbers, dtype=np.float32):
    return torch.from_numpy(np.array(numbers, dtype)).to("cuda")


def in_a_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def mean_of_ones(x, indices):
    """Needs scratch memory, for the counts."""
    return tensorx.put_along_axis_(x, indices, 1, 0, "mean")


def test_each_op(gpu_library):
    to, back = gpu_library.to, gpu_library.back
    numbers = np.arange(6, dtype=np.float32).reshape(2, 3)
    x = to(numbers)
    assert back(tensorx.concat([x, x], 1)).tolist() == np.hstack([numbers, numbers]).tolist()
    assert back(tensorx.split(x, [2, 1], 1)[1]).tolist() == [[2], [5]]
    assert back(tensorx.set_value(x, 9, index=np.s_[:, ::-2])).tolist() == [[9, 1, 9], [9, 4, 9]]
    put = tensorx.put_along_axis(x, to(np.array([[0, 0]])), 5, 1, "add")
    assert back(put).tolist() == [[10, 1, 2], [13, 4, 5]]
    assert back(tensorx.get_value(x, to(numbers > 3))).tolist() == [4, 5]
    assert back(tensorx.take_along_axis(x, to(np.array([[2], [0]])), 1)).tolist() == [[2], [3]]
    assert back(tensorx.matrix_rank(x)) == 2
    tensorx.synchronize()


def test_a_side_stream_orders_the_call_and_does_not_block(torch):
    x, side = make(torch, [0, 0]), torch.cuda.Stream()
    # The first round may wait, since it loads kernels and fills the stream's allocator.
    for number in (1, 2):
        source = make(torch, [number, -number])
        torch.cuda.synchronize()
        with torch.cuda.stream(side):
            torch.cuda._sleep(ABOUT_A_SECOND)
            x.copy_(source)
            joined = tensorx.concat([x, x])
            assert number == 1 or not side.query()
            assert joined.tolist() == [number, -number] * 2


def test_a_graph_captures_on_its_own_stream(torch):
    x, indices = make(torch, [0] * 4000), make(torch, [1, 3] * 20, np.int64)

    def step(x):
        return tensorx.split(mean_of_ones(x, indices), [4, -1])[0]

    in_a_thread(lambda: step(make(torch, [0] * 4000)))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        head = step(x)
    assert not any(x.tolist())
    for expected in (20 / 21, (20 / 21 + 20) / 21):
        graph.replay()
        assert head.tolist() == pytest.approx([0, expected, 0, expected])


def test_a_graph_reads_its_position_on_the_device(torch):
    cache, key, position = (
        make(torch, np.zeros((3, 2))),
        make(torch, [1, 2]),
        make(torch, 0, np.int64),
    )
    step = tensorx.compile(
        """
        func.func @main(%cache: tensor<?x2xf32> {tx.in_place = 0}, %key: tensor<2xf32>,
                        %t: tensor<i64>) -> tensor<?x2xf32> {
          %element = tensor.extract %t[] : tensor<i64>
          %at = arith.index_cast %element : i64 to index
          %r = tensor.insert_slice %key into %cache[%at, 0] [1, 2] [1, 1]
              : tensor<2xf32> into tensor<?x2xf32>
          return %r : tensor<?x2xf32>
        }""",
        "cuda",
    ).main
    tensorx.get_value(step(cache, key, position), position)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        row = tensorx.get_value(step(cache, key, position), position)
    position.copy_(make(torch, 2, np.int64))
    key.copy_(make(torch, [3, 4]))
    graph.replay()
    assert cache.tolist() == [[1, 2], [0, 0], [3, 4]] and row.tolist() == [3, 4]


def test_the_count_of_a_mask_is_refused_in_a_capture(torch):
    x, mask = make(torch, [1, 2]), make(torch, [False, True], bool)
    assert tensorx.get_value(tensorx.set_value_(x, 5, index=mask), mask).tolist() == [5]
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        with pytest.raises(tensorx.Error, match="counting a mask waits for the GPU"):
            tensorx.get_value(x, mask)
        tensorx.set_value_(x, 7, index=mask)
    graph.replay()
    assert x.tolist() == [1, 7]


def test_make_graphed_callables(torch):
    def step(x, indices):
        return tensorx.put_along_axis(tensorx.concat([x, x]), indices, 7, 0)

    samples = make(torch, [0, 0]), make(torch, [0], np.int64)
    graphed = torch.cuda.make_graphed_callables(step, samples)
    assert graphed(make(torch, [1, 2]), make(torch, [-2], np.int64)).tolist() == [1, 2, 7, 2]


def test_another_thread_may_wait_during_a_capture(torch):
    """It comes before the next, whose graph then belongs to every thread."""
    x = tensorx.concat([make(torch, [1])] * 2)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        joined = tensorx.concat([x, x])
        in_a_thread(tensorx.synchronize)
    graph.replay()
    assert joined.tolist() == [1] * 4


def test_a_graph_outlives_its_thread(torch):
    x, indices = make(torch, [0, 0]), make(torch, [1], np.int64)
    graph = torch.cuda.CUDAGraph()

    def capture():
        tensorx.put_along_axis_(x, indices, 0, 0, "add")
        with torch.cuda.graph(graph):
            tensorx.put_along_axis_(x, indices, 1, 0, "add")

    in_a_thread(capture)
    graph.replay()
    tensorx.synchronize()
    assert x.tolist() == [0, 1]
    indices.copy_(make(torch, [5], np.int64))
    graph.replay()
    with pytest.raises(tensorx.Error, match="index 5 is out of range"):
        tensorx.synchronize()


def test_a_graph_of_cupy(cupy):
    x, indices = cupy.asarray(np.zeros(4000, np.float32)), cupy.asarray(np.array([1] * 40))
    mean_of_ones(cupy.asarray(np.zeros(4000, np.float32)), indices)
    tensorx.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        mean_of_ones(x, indices)
        graph = stream.end_capture()
        # CuPy's pool would give these the graph's scratch.
        others = [cupy.asarray(np.full(2**bits, 7, np.uint8)) for bits in range(8, 16)]
        graph.launch()
        assert x[1].get() == pytest.approx(40 / 41)
        assert all((other.get() == 7).all() for other in others)


def test_an_error_stays_with_its_thread(torch):
    tensorx.put_along_axis(make(torch, [0]), make(torch, [5], np.int64), 1, 0)
    in_a_thread(tensorx.synchronize)
    with pytest.raises(tensorx.Error, match="index 5"):
        tensorx.synchronize()


def test_new_streams_and_threads_load_nothing(torch, emulator):
    x = make(torch, [1])
    in_a_thread(lambda: tensorx.concat([x, x, x]))
    before = emulator()["module loads"]
    for _ in range(300):
        with torch.cuda.stream(torch.cuda.Stream()):
            assert tensorx.concat([x, x, x]).tolist() == [1] * 3
    assert emulator()["module loads"] == before


def test_scratch_comes_from_the_framework(torch):
    x, indices = make(torch, np.zeros(2**16)), make(torch, np.arange(2**13), np.int64)
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    mean_of_ones(x, indices)
    assert torch.cuda.max_memory_allocated() >= before + 2**16
    assert torch.cuda.memory_allocated() == before


def test_the_framework_may_have_no_scratch_left(torch):
    count = 2**20
    x, indices = make(torch, np.zeros(8 * count)), make(torch, np.arange(count), np.int64)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-9)
    try:
        with pytest.raises(tensorx.Error, match="out of device memory.*CUDA out of memory"):
            mean_of_ones(x, indices)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert mean_of_ones(x[:2], indices[:1]).tolist() == [0.5, 0]


def test_a_call_inside_an_allocation_is_refused(torch, emulator, monkeypatch):
    x, indices = make(torch, np.zeros(4000)), make(torch, [1] * 40, np.int64)
    for interruption in (tensorx.synchronize, lambda: tensorx.concat([x, x])):
        with monkeypatch.context() as patch:
            patch.setattr(torch.Tensor, "get_pool", lambda self, run=interruption: run())
            with pytest.raises(tensorx.Error, match="in the midst of a call"):
                mean_of_ones(x, indices)
    assert mean_of_ones(x, indices)[1].tolist() == pytest.approx(40 / 41)


def test_scratch_of_our_own_can_be_freed(emulator):
    import emulated_gpu

    x, indices = map(emulated_gpu.Array.upload, (np.zeros(2**16), np.arange(2**13)))
    in_a_thread(lambda: mean_of_ones(x, indices))
    held = emulator()["held bytes"]
    tensorx.empty_cache()
    assert emulator()["held bytes"] <= held - 2**16


def test_a_stream_may_be_destroyed_after_a_call(torch, cupy):
    x, non_blocking = make(torch, [1, 2]), 1
    torch.cuda.synchronize()
    handle = cupy.cuda.runtime.streamCreateWithFlags(non_blocking)
    with torch.cuda.stream(torch.cuda.ExternalStream(handle)):
        tensorx.set_value_(x, 7, index=0)
    cupy.cuda.runtime.streamDestroy(handle)
    tensorx.synchronize()
    assert x.tolist() == [7, 2]


@pytest.mark.parametrize("own", ["default", "per-thread", "new"])
def test_two_libraries_wait_for_each_other(torch, cupy, own):
    streams = {"default": cupy.cuda.get_current_stream(), "per-thread": cupy.cuda.Stream.ptds}
    stream = streams.get(own) or cupy.cuda.Stream(non_blocking=True)
    for number, cupy_leads in enumerate([True, False] * 2, 1):
        ours, source = make(torch, [0]), make(torch, [number])
        theirs, other = (cupy.asarray(np.float32([value])) for value in (0, -number))
        torch.cuda.synchronize()
        with stream, torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(ABOUT_A_SECOND // 10)
            ours.copy_(source)
            cupy.copyto(theirs, other)
            joined = tensorx.concat([theirs, ours] if cupy_leads else [ours, theirs])
        assert joined.tolist() == ([-number, number] if cupy_leads else [number, -number])


def test_two_libraries_are_refused_in_a_capture(torch, cupy):
    x, y = make(torch, [1]), cupy.asarray(np.float32([2]))
    tensorx.concat([x, y])
    tensorx.concat([x, x])
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        with pytest.raises(tensorx.Error, match="a CUDA graph cannot capture it"):
            tensorx.concat([x, y])
        tensorx.concat([x, x])


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.complex128])
def test_negative_strides_of_cupy(cupy, dtype):
    numbers = np.arange(12).reshape(3, 4).astype(dtype)
    x = cupy.asarray(numbers)
    assert tensorx.concat([x[::-1, ::-2]]).tolist() == numbers[::-1, ::-2].tolist()
    tensorx.set_value_(x[::-1], 0, index=0)
    assert x.tolist() == [*numbers[:2].tolist(), [0] * 4]


def test_an_array_as_a_scalar_keeps_its_bits(gpu_library):
    echo = tensorx.compile("func.func @main(%n: i64) -> i64 { return %n : i64 }").main
    assert echo(gpu_library.to(np.array(2**60 + 1))) == 2**60 + 1


def test_an_error_that_nobody_asked_for_is_printed(torch):
    program = """
import numpy, tensorx, torch
x, indices = (torch.from_numpy(numpy.array(a)).to("cuda") for a in ([0.0, 0.0], [5]))
tensorx.put_along_axis(x, indices, 1, 0)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0 and "index 5 is out of range" in done.stderr
