"""Element types, what the generator knows of a tensor, and random data."""

import math
from dataclasses import dataclass

import numpy as np
from harness import DTYPES

SIGNLESS = ["i1", "i8", "i16", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64", "f8E4M3FN", "f8E5M2"]
REDUCIBLE = ["i8", "ui8", "i16", "i32", "i64", "ui16", "ui32", "ui64", "f16", "bf16", "f32", "f64"]
SMALL = 3
ANY_BITS = math.inf


@dataclass(frozen=True)
class Tensor:
    name: str
    element: str
    shape: tuple  # The run-time extents.
    dynamic: tuple  # Which of them the type hides.
    bound: float  # Float elements are whole numbers up to this magnitude, or ANY_BITS.

    def __str__(self):
        return self.name

    @property
    def rank(self):
        return len(self.shape)

    @property
    def size(self):
        return math.prod(self.shape)

    @property
    def type(self):
        extents = zip(self.shape, self.dynamic, strict=True)
        dims = "".join("?x" if is_hidden else f"{n}x" for n, is_hidden in extents)
        return f"tensor<{dims}{self.element}>"


def names(values):
    return ", ".join(map(str, values))


def types(tensors):
    return ", ".join(tensor.type for tensor in tensors)


def replaced(entries, position, entry):
    return (*entries[:position], entry, *entries[position + 1 :])


def random_array(rng, element, shape, bound):
    numbers = np.random.default_rng(rng.getrandbits(32))
    dtype = np.dtype(DTYPES[element])
    if element == "i1":
        return np.asarray(numbers.random(shape) < 0.5)
    if bound != ANY_BITS:
        return np.asarray(numbers.integers(-bound, bound + 1, shape)).astype(dtype)
    data = numbers.bytes(math.prod(shape) * dtype.itemsize)
    return np.frombuffer(data, dtype).reshape(shape)


def scalar_literal(scalar, element):
    if element == "i1":
        return "true" if scalar else "false"
    if element in FLOATS:
        return "0x" + scalar.tobytes()[::-1].hex().upper()
    if element.startswith("complex"):
        return f"({scalar_literal(scalar.real, 'f32')}, {scalar_literal(scalar.imag, 'f32')})"
    return str(scalar)


def dense_literal(array, element):
    if array.size == 0:
        return "dense<>"
    if element == "i1":
        return f"dense<{str(array.tolist()).lower()}>"
    return f'dense<"0x{array.tobytes().hex()}">'
