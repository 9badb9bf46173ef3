"""Ways to run a workload, and the clock."""

import dataclasses
import functools
import itertools
import random
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import tensorx
import torch
from workload import Workload


def wait_for_idle_threads() -> None:
    """OpenMP and OpenBLAS spin for up to 0.1 s after a call, on the next runner's cores."""
    pause = 0.005
    for _ in range(60):
        start = time.process_time()
        time.sleep(pause)
        if time.process_time() - start < pause / 10:
            return


@dataclasses.dataclass
class Runner:
    call: Callable[[], Any]
    wait: Callable[[], Any]

    def time_batch(self, calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            self.call()
        self.wait()
        return (time.perf_counter() - start) / calls

    def time_batches(self, batch_seconds: float, slow_seconds: float) -> Iterator[float]:
        """Times batches of warm calls in a row, without end."""
        once = self.time_batch(1)
        if once > slow_seconds:
            yield from itertools.repeat(once)
        calls = max(1, round(batch_seconds / self.time_batch(max(1, round(1e-3 / once)))))
        while True:
            wait_for_idle_threads()
            # Meanwhile, another runner has filled the caches.
            self.time_batch(calls // 2 + 1)
            yield self.time_batch(calls)


@dataclasses.dataclass
class Clock:
    num_batches: int
    batch_seconds: float
    # A longer call is timed only once.
    slow_seconds: float = 1.0

    def time_in_turns(self, runners: dict[str, Runner]) -> dict[str, float]:
        """The median of each. Turns in changing order spread the machine's noise over all."""
        batches = {
            name: each.time_batches(self.batch_seconds, self.slow_seconds)
            for name, each in runners.items()
        }
        times: dict[str, list[float]] = {name: [] for name in runners}
        rng = random.Random(0)
        for _ in range(self.num_batches):
            for name in rng.sample(list(runners), len(runners)):
                times[name].append(next(batches[name]))
        return {name: statistics.median(some) for name, some in times.items()}


def wait_for_torch() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def prepare(work: Workload) -> tuple[list[torch.Tensor], torch.Tensor | None]:
    if work.in_place:
        return [work.destination, *work.inputs[1:]], None
    return work.inputs, work.destination


def run_afresh(work: Workload, runner: Runner) -> torch.Tensor:
    if work.in_place:
        work.destination.copy_(work.inputs[0])
    else:
        get_memory(work.destination).fill_(77)
    result: torch.Tensor = runner.call()
    runner.wait()
    return result.clone()


def ours(work: Workload, dynamic: bool = False, **options: Any) -> Runner:
    target: Any = work.inputs[0].device.type
    main = tensorx.compile(work.write(dynamic), target, **options).main
    inputs, out = prepare(work)
    return Runner(functools.partial(main, *inputs, out=out), tensorx.synchronize)


def eager(work: Workload) -> Runner:
    inputs, out = prepare(work)
    return Runner(functools.partial(work.pytorch, *inputs, out=out), wait_for_torch)


def inductor(work: Workload) -> Runner | None:
    if not work.can_compile:
        return None
    torch.compiler.reset()
    compiled = torch.compile(work.pytorch, dynamic=False)
    return Runner(functools.partial(compiled, *prepare(work)[0], out=None), wait_for_torch)


def get_memory(tensor: torch.Tensor) -> torch.Tensor:
    """NumPy has no narrow floats, but a move needs only their bits."""
    bits = {torch.bfloat16: torch.int16, torch.float8_e4m3fn: torch.uint8}
    return tensor.view(bits.get(tensor.dtype, tensor.dtype))


def numpy(work: Workload) -> Runner | None:
    if not work.numpy:
        return None
    inputs, out = prepare(work)
    arrays = [get_memory(tensor).numpy() for tensor in inputs]
    result = None if out is None else get_memory(out).numpy()
    return Runner(functools.partial(work.numpy, *arrays, out=result), lambda: None)


def xla(work: Workload) -> Runner | None:
    import jax

    if not work.jax:
        return None
    jax.config.update("jax_enable_x64", True)
    function = jax.jit(work.jax, donate_argnums=(0,) if work.in_place else ())
    wait_for_torch()
    dense = (x if x.is_contiguous() else x.T for x in work.inputs)
    arrays = [jax.numpy.array(jax.dlpack.from_dlpack(x), copy=True) for x in dense]
    last: list[Any] = [None]

    def call() -> None:
        last[0] = function(*arrays)
        if work.in_place:
            arrays[0] = last[0]

    return Runner(call, lambda: jax.block_until_ready(last[0]))


def csr(work: Workload) -> Runner | None:
    return Runner(work.prepare_csr(), wait_for_torch) if work.prepare_csr else None


PEERS: dict[str, Callable[[Workload], Runner | None]] = {
    "PyTorch": eager,
    "Inductor": inductor,
    "XLA": xla,
    "NumPy": numpy,
    "CSR": csr,
}


def check(work: Workload, runner: Runner) -> None:
    """Compares our result with PyTorch's. Moved data must keep its bits."""
    actual = run_afresh(work, runner)
    expected = run_afresh(work, eager(work)) if work.expected is None else work.expected
    if work.tolerance:
        error = (actual.double() - expected.double()).norm() / expected.double().norm()
        assert error <= work.tolerance, f"the result is off by {error:.2g}"
    else:
        assert torch.equal(get_memory(actual), get_memory(expected)), "the result differs"


def measure_copy_rate(size: int, device: str, clock: Clock) -> float:
    """Bytes read and written in a second."""
    source, dest = torch.rand(size // 4, device=device), torch.empty(size // 4, device=device)
    copy = Runner(lambda: dest.copy_(source), wait_for_torch)
    copy.time_batch(1)
    return 2 * size / clock.time_in_turns({"copy": copy})["copy"]
