"""What the choice of compiled code depends on: all about an array but its shape and memory."""

from collections.abc import Iterable
from typing import NamedTuple

from . import _native

HOST = -1

# DLPack's code and bits give the name in NumPy.
ELEMENTS = {
    (0, 8): "int8",
    (0, 16): "int16",
    (0, 32): "int32",
    (0, 64): "int64",
    (1, 8): "uint8",
    (1, 16): "uint16",
    (1, 32): "uint32",
    (1, 64): "uint64",
    (2, 16): "float16",
    (2, 32): "float32",
    (2, 64): "float64",
    (4, 16): "bfloat16",
    (5, 64): "complex64",
    (5, 128): "complex128",
    (6, 8): "bool",
    (10, 8): "float8_e4m3fn",
    (12, 8): "float8_e5m2",
}

RawForm = tuple[int, int, int, bool, int] | None


class Form(NamedTuple):
    code: int
    bits: int
    rank: int
    is_strided: bool
    device: int


def read_forms(forms: Iterable[RawForm]) -> list[Form | None]:
    return [form and Form(*form) for form in forms]


def find_device(forms: Iterable[Form | None]) -> int:
    return next((form.device for form in forms if form and form.device != HOST), HOST)


def name_chip(capability: int) -> str:
    """PTX runs on all later chips, and the kernels use nothing newer than `sm_90`."""
    return f"sm_{90 if capability >= 90 else 75 if 0 < capability < 80 else 80}"


def guess_chip() -> str:
    """Does not start CUDA, since the child of a later `fork` could then not use it."""
    return name_chip(_native.peek_device_capability(0))


def choose_chip(device: int) -> str:
    """For a call, which starts CUDA anyway. With no array on a GPU, it runs on the first."""
    device = max(device, 0)
    return name_chip(_native.peek_device_capability(device) or _native.device_capability(device))
