# REQUIRES: numpy
# UNSUPPORTED: target-reference, target-cuda && !libdevice
# RUN: %python %s %target %t.ptx %if target-cuda-emulated && ptxas && libdevice %{ ptxas %}
"""Every scalar op that may be compiled agrees with the reference interpreter."""

import subprocess
import sys

import numpy as np
from harness import DTYPES, Batch, run

target, ptx, *assembler = sys.argv[1:]
OPS = {
    ("f16", "bf16", "f64"): [
        "math.absf math.ceil math.round math.roundeven math.trunc math.sqrt math.cbrt math.tan"
        " math.asin math.acos math.atan math.sinh math.cosh math.asinh math.atanh math.exp2"
        " math.expm1 math.log2 math.log10 math.erf math.erfc arith.negf",
        "arith.subf arith.divf arith.minnumf arith.maxnumf arith.minimumf arith.maximumf"
        " math.atan2 math.copysign",
    ],
    ("i8", "i64"): [
        "math.absi math.ctlz math.cttz math.ctpop",
        "arith.divui arith.remui arith.ceildivsi arith.ceildivui arith.shrsi arith.shrui"
        " arith.minui arith.maxsi",
    ],
    ("complex<f32>", "complex<f64>"): [
        "complex.neg complex.conj complex.exp complex.log complex.sqrt complex.rsqrt complex.sin"
        " complex.cos complex.sign",
        "complex.add complex.sub complex.div complex.pow",
    ],
}
MAP = """linalg.map ins({{0}}, {{1}} : {{t0}}, {{t1}}) outs({{0}} : {{t0}})
(%x: {name}, %y: {name}, %unused: {name}) {{{{
  %z = {op} {operands} : {name}
  linalg.yield %z : {name}
}}}}"""

rng, batch, labels = np.random.default_rng(10), Batch(), []
for names, (unary, binary) in OPS.items():
    for name in names:
        numbers = rng.uniform(0.1, 0.9, (2, 3)) + 1j * rng.uniform(-2, 2, (2, 3))
        if name.startswith("i"):
            numbers = rng.integers(-100, 100, (2, 3))
        x, y = (numbers if "complex" in name else numbers.real).astype(DTYPES[name])
        for ops, operands in [(unary, "%x"), (binary, "%x, %y")]:
            for op in ops.split():
                batch.add(MAP.format(op=op, operands=operands, name=name), [x, y], x)
                labels.append((op, name))

expected, actual = (
    run(t, batch.program(), batch.inputs, len(labels))[0] for t in ("reference", target)
)
tolerances = {"f16": 1e-3, "bf16": 1e-2, "f64": 1e-14, "complex<f32>": 1e-5, "complex<f64>": 1e-13}
for (op, name), *pair in zip(labels, actual, expected):
    pair = [array.view(DTYPES[name]).astype(complex) for array in pair]
    np.testing.assert_allclose(*pair, rtol=tolerances.get(name, 0), err_msg=f"{op} on {name}")

if assembler:
    lower = ["tensor-opt", f"--tx-lower-to-cuda=ptx-file={ptx}", "-o", "/dev/null"]
    subprocess.run(lower, input=batch.program(), text=True, check=True)
    subprocess.run([*assembler, "-arch=sm_80", ptx, "-o", "/dev/null"], check=True)
