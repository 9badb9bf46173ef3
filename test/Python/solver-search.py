# REQUIRES: numpy, python-package
# RUN: rm -rf %t && env PYTHONPATH=%build/python:%root/test/Support %python %s %t
"""Which copy of cuSOLVER a call loads. Each stand-in fails to start, with a status of its own."""

import os
import subprocess
import sys
from pathlib import Path

import stand_in_library

root = Path(sys.argv[1])
SYMBOLS = stand_in_library.list_symbols("cuda/Solver.h", "TX_SOLVER_FUNCTIONS")
CALL = """
import collections, ctypes, sys, numpy, tensorx
libraries = [ctypes.CDLL(path) for path in sys.argv[1:]]
get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))
class OnGpu(collections.UserList):
    def __dlpack__(self, **options):
        capsule = self[0].__dlpack__()
        ctypes.c_int.from_address(get_pointer(capsule, b"dltensor") + 8).value = 2
        return capsule
main = tensorx.compile('''
  func.func @main(%x: tensor<2x2xf32>) -> tensor<i64> {
    %k = tx.matrix_rank %x : (tensor<2x2xf32>) -> tensor<i64>
    return %k : tensor<i64>
  }''', "cuda", full_rank_solver=True).main
main(OnGpu([numpy.ones((2, 2), "f4")]), out=OnGpu([numpy.array(0)]))
"""


def plant(path, status, symbols=SYMBOLS):
    create = f"int cusolverDnCreate(void **handle) {{ return {status}; }}"
    stand_in_library.build(root / path, symbols, create)
    return root / path


def call(*loaded, packages=()):
    environment = os.environ | {
        "CUDA_HOME": str(root / "toolkit"),
        "LD_LIBRARY_PATH": str(root / "path"),
        "PYTHONPATH": os.pathsep.join([os.environ["PYTHONPATH"], *map(str, packages)]),
    }
    command = [sys.executable, "-c", CALL, *loaded]
    return subprocess.run(command, env=environment, capture_output=True, text=True).stderr


def expect(text, printed):
    assert text in printed, printed


stand_in_library.build_driver(root / "path/libcuda.so.1")
# These hide any copy that this machine has, and are too old to serve.
for version in (11, 12):
    plant(f"path/libcusolver.so.{version}", 20, symbols=[])
refusal = call()
expect("cuSOLVER is missing: install nvidia-cusolver with pip", refusal)
expect("libcusolver.so.12: a library is too old", refusal)

# Each is preferred to those before it.
plant("toolkit/lib64/libcusolver.so.11", 21)
expect("status 21", call())
plant("cuda12/nvidia/cusolver/lib/libcusolver.so.11", 22)
expect("status 22", call(packages=[root / "cuda12"]))
plant("cuda13/nvidia/cu13/lib/libcusolver.so.12", 23)
expect("status 23", call(packages=[root / "cuda13"]))
plant("path/libcusolver.so.12", 24)
expect("status 24", call(packages=[root / "cuda13"]))
stand_in_library.build(blas := root / "cuda12/nvidia/cublas/lib/libcublas.so.12", [])
expect("status 22", call(blas))
expect("status 25", call(blas, plant("elsewhere/libcusolver.so.12", 25)))

# As when it is of a later CUDA than the driver.
plant("path/libcusolver.so.12", 1)
expect("status 21", call())
