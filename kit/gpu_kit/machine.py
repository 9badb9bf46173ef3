"""Describes the machine, and fails if it has no GPU for TARGET.

usage: machine TARGET
"""

import importlib.metadata
import os
import shutil
import subprocess
import sys

from gpu_kit.cases import KIT

PACKAGES = "numpy", "torch", "triton", "jax", "cupy", "nvidia-cusolver"
PROGRAM = """func.func @main(%x: tensor<2xi32>) -> tensor<4xi32> {
  %r = tx.concat axis(0) %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}"""


def main(target: str) -> None:
    print(f"Python {sys.version.split()[0]}, {len(os.sched_getaffinity(0))} cores")
    for package in importlib.metadata.distributions():
        if (package.name or "").lower().startswith(PACKAGES):
            print(package.name, package.version)
    if target == "cuda" and shutil.which("nvidia-smi"):
        query = "--query-gpu=name,compute_cap,memory.total,driver_version"
        subprocess.run(["nvidia-smi", query, "--format=csv,noheader"], check=False)
    # Even where the kernel fails, the other cases have something to tell.
    command = [str(KIT / "bin/tensor-run"), "-", f"--target={target}", "--input=dense<[1, 2]>"]
    done = subprocess.run(command, input=PROGRAM, capture_output=True, text=True, check=False)
    print(done.stdout + done.stderr, end="")
    sys.exit(" is missing: " in done.stderr or done.returncode == 127)


if __name__ == "__main__":
    main(*sys.argv[1:])
