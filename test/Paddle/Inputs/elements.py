"""The element types, and random arrays of them."""

import math

import ml_dtypes
import numpy as np

DTYPES = {
    "i1": np.dtype(np.bool_),
    "i8": np.dtype(np.int8),
    "ui8": np.dtype(np.uint8),
    "i16": np.dtype(np.int16),
    "i32": np.dtype(np.int32),
    "i64": np.dtype(np.int64),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "f8E4M3FN": np.dtype(ml_dtypes.float8_e4m3fn),
    "f8E5M2": np.dtype(ml_dtypes.float8_e5m2),
    "complex<f32>": np.dtype(np.complex64),
    "complex<f64>": np.dtype(np.complex128),
}
INTEGERS = ("i8", "ui8", "i16", "i32", "i64")
FLOATS = ("f16", "bf16", "f32", "f64")
FP8 = ("f8E4M3FN", "f8E5M2")
SOLVABLE = ("f32", "f64", "complex<f32>", "complex<f64>")

_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def element_of(array):
    return _NAMES[array.dtype]


def as_storable(array):
    """bf16 and fp8 travel as unsigned integers of their width."""
    return array.view(f"u{array.itemsize}") if element_of(array) in ("bf16", *FP8) else array


def fill(shape, element, draw):
    return np.array([draw() for _ in range(math.prod(shape))], DTYPES[element]).reshape(shape)


def random_bits(rng, shape, element):
    """Every bit pattern, with enough bytes of 0xFF that wide floats meet NaN payloads too."""
    if element == "i1":
        return fill(shape, element, lambda: rng.random() < 0.5)
    dtype = DTYPES[element]
    raw = np.frombuffer(rng.randbytes(math.prod(shape) * dtype.itemsize), np.uint8)
    return np.where(raw % 7 == 3, np.uint8(0xFF), raw).view(dtype).reshape(shape)
