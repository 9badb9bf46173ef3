# REQUIRES: numpy, target-cuda-emulated
# RUN: env TENSORX_EMULATED_GPU=h100 %python %s %root
"""The cases that the GPU kit sanitizes launch every kernel, with an H100's limits."""

import re
import sys
from pathlib import Path

import every_kernel


def find(folder, pattern):
    texts = (path.read_text() for path in Path(sys.argv[1], folder).glob("*.cpp"))
    return {name for text in texts for name in re.findall(pattern, text)}


kernels, folder = set(), Path(sys.argv[1], "lib/Codegen/GPU")
rows = re.findall(r'TX_SCHEDULE\((\w+), \w+, "gpu.(.*?)"', (folder / "Schedules.def").read_text())
for file, schedule in rows:
    launch = r'launch\w*\(\s*(?:launcher,\s+\w+,\s+)?(?:"(\w+)"|\{\})'
    for part in re.findall(launch, (folder / f"{file}.cpp").read_text()):
        kernels.add(re.sub(r"\W", "_", f"{schedule} {part}".strip()))
kernels |= find("runtime/cuda", r"TX_KERNEL\((\w+), (?:Group|Mask)Table") | find(
    "runtime/cuda", r" X\((\w+)\)"
)
assert len(kernels) > 30, kernels

# The other types and the dynamic forms launch kernels of the same names.
launched = set()
for name in every_kernel.CASES:
    if not name.endswith("dynamic") and not re.match(r"rank.*(f64|complex)", name):
        launched |= every_kernel.check("cuda-emulated", name)
assert launched == kernels, launched ^ kernels
