"""What DLPack leaves to each array library: new arrays, streams and types that it cannot export.

A library is never imported here before one of its arrays has been seen.
"""

import functools
import importlib
import operator
import sys
from collections.abc import Callable
from typing import Any

from ._forms import ELEMENTS, HOST

Allocator = Callable[[tuple[int, ...]], Any]

DLPACK_VERSION = (1, 1)
DLPACK_CUDA = (2, 13)
NO_SYNCHRONIZATION = -1


class Library:
    """Any producer of DLPack. The native module reads these members."""

    # Whether `current_stream` orders the library's own work. If not, a call waits for its end.
    has_streams = False
    is_mutable = True
    # Whether what it allocates during a capture stays with the graph.
    allocates_for_graphs = False
    exchange_api: object = None
    # Quick tests of an array. If one gives True, `check` decides.
    suspicions: tuple[Callable[[Any], bool], ...] = ()
    # The same, for complex arrays only.
    complex_suspicions: tuple[Callable[[Any], bool], ...] = ()

    def __init__(self, module: Any) -> None:
        self.module = module
        self.export: Callable[[Any], object] = self.export_unordered

    def export_unordered(self, array: Any) -> object:
        is_cuda = self.has_streams and array.__dlpack_device__()[0] in DLPACK_CUDA
        # None has the producer order its work before the default stream.
        stream = NO_SYNCHRONIZATION if is_cuda else None
        return array.__dlpack__(stream=stream, max_version=DLPACK_VERSION)

    def export_otherwise(self, array: Any, refusal: BaseException) -> tuple[object, int | None]:
        """Follows a failed `export`. May give a type code to use in place of the capsule's."""
        # The standard's way to tell a producer that predates `max_version`.
        if isinstance(refusal, TypeError):
            return array.__dlpack__(), None
        raise refusal

    def check(self, array: Any) -> None:
        """Raises if the array's memory does not tell the whole truth about it."""

    def allocator(self, code: int, bits: int, device: int) -> Allocator | None:
        dtype = getattr(self.module, ELEMENTS[code, bits], None)
        if device != HOST or dtype is None:
            return None
        return functools.partial(self.module.empty, dtype=dtype)

    def current_stream(self, device: int) -> tuple[int, object]:
        """The handle, and what keeps it alive."""
        return 0, None


class NumPy(Library):
    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.export = operator.methodcaller("__dlpack__", max_version=DLPACK_VERSION)

    def export_otherwise(self, array: Any, refusal: BaseException) -> tuple[object, int | None]:
        for (code, bits), name in ELEMENTS.items():
            if name == array.dtype.name and array.dtype.type.__module__ == "ml_dtypes":
                return self.export(array.view(f"uint{bits}")), code
        return super().export_otherwise(array, refusal)

    def allocator(self, code: int, bits: int, device: int) -> Allocator | None:
        name = ELEMENTS[code, bits]
        owner = self.module if hasattr(self.module, name) else importlib.import_module("ml_dtypes")
        dtype, empty = self.module.dtype(getattr(owner, name)), self.module.empty
        return (lambda shape: empty(shape, dtype)) if device == HOST else None


class Torch(Library):
    has_streams = True
    allocates_for_graphs = True

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        tensor = module.Tensor
        self.exchange_api = getattr(tensor, "__dlpack_c_exchange_api__", None)
        self.suspicions = (operator.attrgetter("requires_grad"), tensor.is_neg)
        self.complex_suspicions = (tensor.is_conj,)
        self.export = lambda array: module.utils.dlpack.to_dlpack(array.detach())

    def check(self, array: Any) -> None:
        if array.is_conj() or array.is_neg():
            raise BufferError("it is a lazy view: call resolve_conj() or resolve_neg()")
        if self.module.is_grad_enabled():
            raise BufferError("it requires a gradient, which would be lost: call detach()")

    def allocator(self, code: int, bits: int, device: int) -> Allocator | None:
        dtype = getattr(self.module, ELEMENTS[code, bits])
        place = "cpu" if device == HOST else f"cuda:{device}"
        new_empty: Allocator = self.module.empty(0, dtype=dtype, device=place).new_empty
        return new_empty

    def current_stream(self, device: int) -> tuple[int, object]:
        return self.module.cuda.current_stream(device).cuda_stream, None


class TorchWrapper(Torch):
    """A subclass that redefines the ops, such as DTensor. Its data pointer may lead nowhere."""

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.suspicions = (lambda array: True,)

    @staticmethod
    def recognizes(array: Any, module: Any) -> bool:
        return array.__torch_dispatch__ is not module.Tensor.__torch_dispatch__

    def check(self, array: Any) -> None:
        raise BufferError(f"a {type(array).__name__} only stands for a tensor: pass a plain one")


class Paddle(Library):
    has_streams = True

    def export_otherwise(self, array: Any, refusal: BaseException) -> tuple[object, int | None]:
        if not array.stop_gradient and not self.module.is_grad_enabled():
            return self.export(array.detach()), None
        return super().export_otherwise(array, refusal)

    def allocator(self, code: int, bits: int, device: int) -> Allocator | None:
        paddle, name = self.module, ELEMENTS[code, bits]
        place = paddle.CPUPlace() if device == HOST else paddle.CUDAPlace(device)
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


class Jax(Library):
    is_mutable = False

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
            is_wrapper = kind is Torch and TorchWrapper.recognizes(value, module)
            return adapt(TorchWrapper if is_wrapper else kind, module)
    if not hasattr(value, "__dlpack__"):
        return None
    namespace = getattr(value, "__array_namespace__", None)
    kind = Library
    return adapt(kind, namespace and namespace())
