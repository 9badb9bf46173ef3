"""As much of CuPy 14.2 as the tests use, with its faults, on the emulator."""

import contextlib
import types

import emulated_gpu


class Stream(emulated_gpu.Stream):
    ptr = property(lambda self: self.number)

    def __init__(self, handle=None, non_blocking=True):
        super().__init__(handle)

    def end_capture(self):
        return types.SimpleNamespace(launch=super().end_capture())


Stream.ptds = Stream(2)


class ndarray(emulated_gpu.Array):
    """It has no `__index__`."""

    get = emulated_gpu.Array.download

    def get_stream(self):
        return Stream.current()

    def export_stride(self, stride):
        return stride % 2**64 // self.layout.itemsize

    def __dlpack__(self, stream=None, max_version=None):
        if stream == 0:
            raise UserWarning("CuPy warns of stream 0")
        return self.export()


asarray, empty, copyto = ndarray.upload, ndarray, ndarray.enqueue_copy
cuda = types.SimpleNamespace(
    Device=contextlib.nullcontext,
    Stream=Stream,
    get_current_stream=lambda device=-1: Stream.current(),
    runtime=types.SimpleNamespace(
        streamCreateWithFlags=lambda flags: Stream().number,
        streamDestroy=lambda number: Stream(number).destroy(),
    ),
)
