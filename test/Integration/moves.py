# REQUIRES: numpy
# RUN: %python %s %target
"""concat and set_value keep the bits of every element type."""

import sys

import cases
from harness import DTYPES, own_share

for name in own_share(DTYPES):
    for dynamic in (False, True):
        cases.moves(name, dynamic).check(sys.argv[1])
