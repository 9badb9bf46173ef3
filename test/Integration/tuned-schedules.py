# REQUIRES: numpy
# UNSUPPORTED: target-reference
# RUN: %python %s %target
"""At the sizes from which a GPU chooses them, the schedules give the right bits."""

import sys

from gathers import GATHERS
from harness import newest_chip, own_share
from schedules import MOVES, SCATTERS

target = sys.argv[1]
flags = ["--max-threads=3"] if target == "cpu" else [newest_chip(target)]
for kernel, make, name, *arguments in own_share(MOVES + SCATTERS + GATHERS):
    print(kernel, name, arguments, flush=True)
    for dynamic in (True, False):
        batch = make(name, dynamic, *arguments)
        batch.check(target, *flags)
