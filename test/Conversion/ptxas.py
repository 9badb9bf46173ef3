# REQUIRES: ptxas, numpy
# RUN: %python %s %t.ptx %build/runtime %root/examples \
# RUN:   %if libdevice %{ %root/test/Integration/Inputs %}
"""Every kind of kernel assembles for sm_80 and sm_90, and one does for every known chip."""

import re
import subprocess
import sys
from pathlib import Path

import cases
import gathers
import numpy as np
import schedules
from harness import Batch

scratch, runtime_kernels, *folders = sys.argv[1:]


def assemble(path, chip, may_spill=True):
    command = ["ptxas", f"-arch={chip}", "-Werror", path, "-o", "/dev/null"]
    subprocess.run(command + ["--warn-on-spills"] * (not may_spill), check=True)


def check(program, chips=("sm_80", "sm_90"), may_spill=True):
    for chip in chips:
        command = [
            "tensor-opt",
            f"--tx-lower-to-cuda=chip={chip} ptx-file={scratch}",
            "-o",
            "/dev/null",
        ]
        subprocess.run(command, input=program, text=True, check=True)
        assert ".entry" in Path(scratch).read_text()
        assemble(scratch, chip, may_spill)


for chip in ("sm_80", "sm_90"):
    for path in Path(runtime_kernels).glob("*.ptx"):
        assemble(path, chip, may_spill=False)
for folder in folders:
    for path in Path(folder).glob("*.mlir"):
        check(path.read_text())
for name in ("i1", "f16", "f32", "i64", "complex<f64>"):
    for dynamic in (False, True):
        check(cases.moves(name, dynamic).program())
for name in ("i8", "ui8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"):
    check(cases.scatters(name, name == "f32", ["assign", *cases.COMBINERS]).program())

for name in ("ui64", "complex<f32>", "complex<f64>"):
    check(cases.scatters(name, False, ["add"]).program())

for _, make, name, *arguments in schedules.MOVES + schedules.SCATTERS + gathers.GATHERS:
    if name in ("f32", "bf16"):
        for dynamic in (False, True):
            check(make(name, dynamic, *arguments).program(), ["sm_90"], may_spill=False)
for reduce, flag in [("mul", ""), ("amax", schedules.ORDERED), ("mean", "")]:
    batch = schedules.scatter("f32", True, reduce, (2, 2, 2), (2, 2, 2), 1, flag)
    check(batch.program(), ["sm_90"], may_spill=False)

# The largest table that fits in a kernel's parameters.
parts, batch = [np.zeros((2, n % 7 + 1), np.int8) for n in range(1360)], Batch()
batch.add("tx.concat axis(1) {all} : {signature}", parts, np.concatenate(parts, 1))
check(batch.program())

refusal = subprocess.run(
    ["tensor-opt", "--tx-lower-to-gpu=chip=none"], input=b"", capture_output=True
)
known = set(re.findall(r"sm_\w+", refusal.stderr.decode()))
supported = set(re.findall(r"sm_\w+", subprocess.check_output(["ptxas", "--help"], text=True)))
assert {"sm_80", "sm_90"} <= known & supported
check(Path(folders[0], "neighbourhood_sum.mlir").read_text(), sorted(known & supported))
