"""Makes calls with Paddle's eager API, in a child process, since bad input can kill it."""

import multiprocessing
import os
import resource
import warnings
from pathlib import Path

import numpy as np
from cases import Outcome
from elements import DTYPES, FP8, as_storable, element_of

# Threads do not survive a fork.
os.environ["OMP_NUM_THREADS"] = "1"
with warnings.catch_warnings(action="ignore"):
    import paddle

VERSION = paddle.__version__
TIME_LIMIT_SECONDS = 30


class Worker:
    """The child is a fork, so a restart does not import Paddle again."""

    def __init__(self):
        self._process = None

    def call(self, case):
        if self._process is None:
            self._start()
        self._pipe.send(case)
        try:
            if self._pipe.poll(TIME_LIMIT_SECONDS):
                return self._pipe.recv()
            crash = "no answer"
        except (EOFError, ConnectionError):
            self._process.join()
            crash = f"status {self._process.exitcode}"
        self.stop()
        return Outcome(crash=crash)

    def stop(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None

    def _start(self):
        context = multiprocessing.get_context("fork")
        self._pipe, child_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(child_end, self._pipe), daemon=True)
        self._process.start()
        child_end.close()


def _serve(pipe, parent_end):
    parent_end.close()
    paddle.disable_signal_handler()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A garbage shape must not take the machine's memory.
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**31,) * 2)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    while True:
        case = pipe.recv()
        try:
            tensors = _OPS[case.op](case)
            outcome = Outcome(results=[_to_array(tensor) for tensor in tensors])
        except Exception as error:
            outcome = Outcome(refusal=f"{type(error).__name__}: {error}")
        pipe.send(outcome)


_FP8_TYPES = dict(zip(FP8, (paddle.float8_e4m3fn, paddle.float8_e5m2), strict=True))


def _to_tensor(array):
    if element_of(array) in FP8:
        return paddle.to_tensor(array.view(np.uint8)).view(_FP8_TYPES[element_of(array)])
    return paddle.to_tensor(as_storable(array))


def _to_array(tensor):
    names = {paddle.bfloat16: "bf16"} | {dtype: name for name, dtype in _FP8_TYPES.items()}
    array = np.array(tensor.numpy(), order="C")
    return array.view(DTYPES[names[tensor.dtype]]) if tensor.dtype in names else array


def _concat(case):
    return [paddle.concat([_to_tensor(x) for x in case.inputs], case.axis)]


def _split(case):
    return paddle.split(_to_tensor(case.x), case.sizes, case.axis)


def _set_value(case):
    x = _to_tensor(case.x)
    x[case.subscript] = _to_tensor(case.value)
    return [x]


def _put_along_axis(case):
    x, indices, values = map(_to_tensor, (case.x, case.indices, case.values))
    if not case.broadcast and values.ndim == 0 and values.dtype == x.dtype:
        values = case.values  # Here Paddle takes a scalar only if it is not a Tensor.
    options = (case.axis, case.reduce, case.include_self, case.broadcast)
    return [paddle.put_along_axis(x, indices, values, *options)]


def _to_key(key):
    return tuple(_to_tensor(entry) if isinstance(entry, np.ndarray) else entry for entry in key)


def _get_value(case):
    return [_to_tensor(case.x)[_to_key(case.key)].contiguous()]


def _index_put(case):
    x = _to_tensor(case.x)
    x[_to_key(case.key)] = _to_tensor(case.value)
    return [x]


def _take_along_axis(case):
    x, indices = map(_to_tensor, (case.x, case.indices))
    return [paddle.take_along_axis(x, indices, case.axis, case.broadcast)]


def _matrix_rank(case):
    # A Python number and a tensor reach different kernels.
    tolerances = {
        name: t.item() if (t.ndim, t.dtype) == (0, np.float64) else _to_tensor(t)
        for name, t in case.tolerances.items()
    }
    return [paddle.linalg.matrix_rank(_to_tensor(case.x), hermitian=case.hermitian, **tolerances)]


_OPS = {
    "concat": _concat,
    "split": _split,
    "set_value": _set_value,
    "put_along_axis": _put_along_axis,
    "get_value": _get_value,
    "index_put": _index_put,
    "take_along_axis": _take_along_axis,
    "matrix_rank": _matrix_rank,
}
