"""Arrays, streams and graphs on the emulator. Importing it makes "cuda" mean that in `tensorx`."""

import collections
import ctypes
import functools
import math
import threading
from ctypes import c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p

import numpy as np
from tensorx import _native
from tensorx._forms import ELEMENTS

_native.emulate()
CODES = {name: code for code, name in ELEMENTS.items()}
DLPACK_CUDA = 2
thread = threading.local()
free_blocks = collections.defaultdict(list)


@functools.cache
def find(name):
    # With the lock held, no collector can free memory in the midst of a call.
    return ctypes.PYFUNCTYPE(ctypes.c_int)(_native.find_emulated_function(name))


def create(name, *arguments):
    handle = c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


def attempt(name, *arguments):
    if not hasattr(thread, "context"):
        thread.context = None
        call("cuInit", 0)
        thread.context = create("cuDevicePrimaryCtxRetain", 0)
        call("cuCtxPushCurrent_v2", thread.context)
    return find(name)(*arguments)


def call(name, *arguments):
    if code := attempt(name, *arguments):
        text = ctypes.c_char_p()
        find("cuGetErrorString")(code, ctypes.byref(text))
        raise RuntimeError(f"{name}: {text.value.decode()}")


def synchronize():
    call("cuCtxSynchronize")


def allocate(size):
    """It is never returned to the driver, so pending work cannot outlive it."""
    relaxed = ctypes.c_int(2)
    call("cuThreadExchangeStreamCaptureMode", ctypes.byref(relaxed))
    address = create("cuMemAlloc_v2", c_size_t(max(size, 1))).value
    call("cuThreadExchangeStreamCaptureMode", ctypes.byref(relaxed))
    return address


class Stream:
    """Inside `with`, it is the current one of its class."""

    def __init_subclass__(cls):
        cls.scope = threading.local()

    def __init__(self, handle=None):
        self.handle = create("cuStreamCreate", 1) if handle is None else c_void_p(handle)
        self.number = self.handle.value or 0

    @classmethod
    def current(cls):
        return cls.scope.__dict__.setdefault("stack", [cls(0)])[-1]

    def __enter__(self):
        self.current()
        self.scope.stack.append(self)
        return self

    def __exit__(self, *failure):
        self.scope.stack.pop()

    def synchronize(self):
        call("cuStreamSynchronize", self.handle)

    def query(self):
        return attempt("cuStreamQuery", self.handle) == 0

    def destroy(self):
        call("cuStreamDestroy_v2", self.handle)

    def begin_capture(self):
        call("cuStreamBeginCapture_v2", self.handle, 0)

    def end_capture(self):
        """Gives a function that replays the graph on the current stream."""
        graph = c_void_p()
        call("cuStreamEndCapture", self.handle, ctypes.byref(graph))
        ready = create("cuGraphInstantiateWithFlags", graph, c_uint64(0))
        return lambda: call("cuGraphLaunch", ready, self.current().handle)


class Tensor(ctypes.Structure):
    """DLPack's DLManagedTensor."""

    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("rank", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("offset", c_uint64),
        ("owner", c_void_p * 2),
    ]


make_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Array:
    """A view of device memory. `layout` is the same view of a host array of equal size."""

    base = bin = None

    def __init__(self, shape, dtype):
        self.mirror = np.empty(math.prod(shape), dtype)
        self.layout = self.mirror.reshape(shape)
        # As the libraries do, it takes a block that an array of its stream has left.
        size = 1 << (self.mirror.nbytes - 1).bit_length()
        self.bin = free_blocks[type(self), self.get_pool(), size]
        self.address = self.bin.pop() if self.bin else allocate(size)

    def __del__(self):
        if self.bin is not None:
            self.bin.append(self.address)

    @classmethod
    def upload(cls, source):
        array = cls(np.shape(source), np.asarray(source).dtype)
        array.assign(source)
        return array

    shape = property(lambda self: self.layout.shape)
    ndim = property(lambda self: self.layout.ndim)
    dtype = property(lambda self: self.layout.dtype)
    strides = property(lambda self: self.layout.strides)
    T = property(lambda self: self.view_as(self.layout.T))

    def get_stream(self):
        return Stream(0)

    def get_pool(self):
        return self.get_stream().number

    def view_as(self, layout):
        view = object.__new__(type(self))
        view.base = self
        view.mirror, view.layout, view.address = self.mirror, layout, self.address
        return view

    def transpose(self, order):
        return self.view_as(self.layout.transpose(order))

    def __getitem__(self, key):
        return self.view_as(self.layout[(*np.index_exp[key], ...)])

    def __len__(self):
        return len(self.layout)

    def __int__(self):
        return int(self.download())

    def __float__(self):
        return float(self.download())

    def copy(self, direction, dest, source):
        stream = self.get_stream()
        if size := self.mirror.nbytes:
            call(direction, c_void_p(dest), c_void_p(source), c_size_t(size), stream.handle)
        stream.synchronize()

    def download(self):
        self.copy("cuMemcpyDtoHAsync_v2", self.mirror.ctypes.data, self.address)
        return self.layout.copy()

    def assign(self, source):
        self.download()
        self.layout[...] = source
        self.copy("cuMemcpyHtoDAsync_v2", self.address, self.mirror.ctypes.data)

    def tolist(self):
        return self.download().tolist()

    def enqueue_copy(self, source):
        """Of a whole array, without waiting."""
        addresses = c_void_p(self.address), c_void_p(source.address)
        size = c_size_t(self.mirror.nbytes)
        call("cuMemcpyDtoDAsync_v2", *addresses, size, self.get_stream().handle)

    def export_stride(self, stride):
        return stride // self.layout.itemsize

    def export(self):
        layout, numbers = self.layout, c_int64 * self.ndim
        self.exported = Tensor(
            self.address + layout.ctypes.data - self.mirror.ctypes.data,
            (DLPACK_CUDA, 0),
            self.ndim,
            *CODES[layout.dtype.name],
            1,
            numbers(*layout.shape),
            numbers(*map(self.export_stride, layout.strides)),
        )
        return make_capsule(ctypes.addressof(self.exported), b"dltensor", None)

    def __dlpack_device__(self):
        return DLPACK_CUDA, 0

    def __dlpack__(self, stream=None, max_version=None):
        return self.export()
