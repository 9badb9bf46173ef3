"""Finds the library of an array. None is imported here before one of its arrays has been seen."""

import functools
import importlib
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ._forms import ELEMENTS, HOST
from ._library import DLPACK_VERSION, Allocator, Library
from ._torch import Torch, TorchWrapper


class NumPy(Library):
    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.export = operator.methodcaller("__dlpack__", max_version=DLPACK_VERSION)

    def export_otherwise(self, array: Any, refusal: BaseException) -> tuple[object, int | None]:
        for (code, bits), name in ELEMENTS.items():
            if name == array.dtype.name and array.dtype.type.__module__ == "ml_dtypes":
                if not array.dtype.isnative:
                    raise BufferError("its byte order is not the machine's")
                return self.export(array.view(f"uint{bits}")), code
        return super().export_otherwise(array, refusal)

    def allocator(self, code: int, bits: int, device: int) -> Allocator | None:
        name = ELEMENTS[code, bits]
        owner = self.module if hasattr(self.module, name) else importlib.import_module("ml_dtypes")
        dtype, empty = self.module.dtype(getattr(owner, name)), self.module.empty
        return (lambda shape: empty(shape, dtype)) if device == HOST else None

    def read_strides(self, array: Any) -> Sequence[int]:
        return tuple(array.strides)


class NumPySubclass(NumPy):
    """It may carry a mask, or, if it redefines the functions, anything else, such as a unit."""

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.suspicions = (lambda array: True,)

    def check(self, array: Any) -> None:
        kind, plain = type(array), self.module.ndarray
        if self.module.ma.is_masked(array):
            raise BufferError("it has masked elements, which would be exposed: call filled()")
        for hook in ("__array_ufunc__", "__array_function__"):
            if getattr(kind, hook) is not getattr(plain, hook):
                lost = f"a {kind.__name__} has a meaning of its own, which would be lost"
                raise BufferError(f"{lost}: call numpy.asarray()")


class Paddle(Library):
    has_streams = True

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.suspicions = (lambda array: not (array.is_dense() and array._is_initialized()),)
        self.count_bytes = lambda array, _: (
            array._holder_size() - array._offset() if array.size else 0
        )
        self.mark_written = module.Tensor._bump_inplace_version

    def check(self, array: Any) -> None:
        if array.is_dist():
            raise BufferError("it is distributed: pass its local tensor")
        if array.is_sparse() or array.is_selected_rows():
            raise BufferError("it is sparse: call to_dense()")
        if not array.is_dense() or (array.size and not array._is_initialized()):
            raise BufferError("its storage has been freed, or was never allocated")

    def read_strides(self, array: Any) -> Sequence[int]:
        return tuple(array.get_strides())

    def export_otherwise(self, array: Any, refusal: BaseException) -> tuple[object, int | None]:
        if not array.stop_gradient and not self.module.is_grad_enabled():
            return self.export(array.detach()), None
        return super().export_otherwise(array, refusal)

    def allocator(self, code: int, bits: int, device: int) -> Allocator | None:
        paddle, name = self.module, ELEMENTS[code, bits]
        place = paddle.CPUPlace() if device == HOST else paddle.CUDAPlace(device)
        # Paddle lacks these, and takes "uint16" for bf16.
        if name in ("uint16", "uint32", "uint64"):
            return None
        # Paddle has no `empty` of fp8.
        if name.startswith("float8"):
            return lambda shape: paddle.empty(shape, "uint8", device=place).view(name)
        return lambda shape: paddle.empty(shape, name, device=place)

    def current_stream(self, device: int) -> tuple[int, object]:
        stream = self.module.device.current_stream(f"gpu:{device}")
        return stream.stream_base.raw_stream, stream


class CuPy(Library):
    has_streams = True

    def allocator(self, code: int, bits: int, device: int) -> Allocator | None:
        name = ELEMENTS[code, bits]

        def allocate(shape: tuple[int, ...]) -> Any:
            with self.module.cuda.Device(device):
                return self.module.empty(shape, name)

        return None if device == HOST else allocate

    def current_stream(self, device: int) -> tuple[int, object]:
        stream = self.module.cuda.get_current_stream(device)
        return stream.ptr, stream

    def read_strides(self, array: Any) -> Sequence[int]:
        return tuple(array.strides)


class Jax(Library):
    is_mutable = False

    def check(self, array: Any) -> None:
        if isinstance(array, self.module.core.Tracer):
            raise BufferError("it is being traced, by a transform such as jit, grad or vmap")
        if self.module.dtypes.issubdtype(array.dtype, self.module.dtypes.prng_key):
            raise BufferError("it holds random keys: call jax.random.key_data()")

    def export_unordered(self, array: Any) -> object:
        return super().export_unordered(array.block_until_ready())

    def allocator(self, code: int, bits: int, device: int) -> Allocator | None:
        jax = self.module
        dtype = jax.numpy.dtype(ELEMENTS[code, bits])
        place = jax.local_devices(backend="cpu" if device == HOST else "gpu")
        where = next(one for one in place if device in (HOST, one.local_hardware_id))

        def allocate(shape: tuple[int, ...]) -> Any:
            # JAX would silently narrow a result of 64 bits.
            with jax.enable_x64(True):
                # From 0.11 on, `empty` allocates on the default device first.
                return jax.numpy.zeros(shape, dtype, device=where)

        return allocate


KNOWN: tuple[tuple[str, str, Callable[[Any], Library]], ...] = (
    ("numpy", "ndarray", NumPy),
    ("torch", "Tensor", Torch),
    ("paddle", "Tensor", Paddle),
    ("cupy", "ndarray", CuPy),
    ("jax", "Array", Jax),
)


@functools.cache
def adapt(kind: Callable[[Any], Library], module: Any) -> Library:
    return kind(module)


def describe(value: Any) -> Library | None:
    """The library of all values of this one's type, or None if they are not arrays."""
    for name, array_type, kind in KNOWN:
        module = sys.modules.get(name)
        if isinstance(value, getattr(module, array_type, ())):
            if kind is NumPy and type(value) is not getattr(module, array_type):
                return adapt(NumPySubclass, module)
            is_wrapper = kind is Torch and TorchWrapper.recognizes(value, module)
            return adapt(TorchWrapper if is_wrapper else kind, module)
    if not hasattr(value, "__dlpack__"):
        return None
    namespace = getattr(value, "__array_namespace__", None)
    kind = Library
    return adapt(kind, namespace and namespace())
