# REQUIRES: numpy, python-package
# RUN: env PYTHONPATH=%build/python:%root/test/Support TENSORX_CACHE_DIR= %python %s 4000

"""Seeded subscripts mean what they do in NumPy, and are refused where NumPy refuses them.

usage: numpy-subscripts.py COUNT [SEED]
"""

import collections
import sys

from subscripts import agree, draw_calls

count, seed = int(sys.argv[1]), sys.argv[2:] and int(sys.argv[2]) or 0
ELEMENT_TYPES = ["int8", "int16", "float16", "float32", "float32", "int64", "complex128", "bool"]
INDEX_TYPES = ["int64", "int64", "int32", "int8", "uint8", "uint32"]

verdicts = collections.Counter()
for number, call in enumerate(draw_calls(seed, count, ELEMENT_TYPES, INDEX_TYPES)):
    expected, actual = call.with_numpy(), call.with_tensorx()
    if agree(expected, actual):
        verdicts["both refuse" if expected is None else f"same results of {call.op}"] += 1
    else:
        verdicts["different"] += 1
        print(f"call {number}: {call}\nNumPy: {expected}\nTensorX: {actual}\n")
print(*(f"{total:7}  {verdict}" for verdict, total in verdicts.most_common()), sep="\n")
assert not verdicts["different"] and verdicts["both refuse"] < count / 2
