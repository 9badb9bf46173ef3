# REQUIRES: numpy, python-package
# RUN: env PYTHONPATH=%build/python:%root/test/Support %python %s %t
"""Compiling for a GPU does not start CUDA, which the child of a later fork could then not use."""

import ctypes
import sys
from pathlib import Path

import stand_in_library
import tensorx
from tensorx import _forms

path = Path(sys.argv[1], "libcuda.so.1")
stand_in_library.build_driver(path)
driver = ctypes.CDLL(path)
is_started = ctypes.c_int.in_dll(driver, "isStarted")

tensorx.compile(
    "func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }", "cuda"
)
assert not is_started and _forms.guess_chip() == "sm_80"
driver.cuInit(0)
assert is_started and _forms.guess_chip() == "sm_90"
