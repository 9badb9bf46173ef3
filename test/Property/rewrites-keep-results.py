# REQUIRES: numpy
# RUN: env PYTHONPATH=%S/Inputs:%S/../Support %python %s --seed=1000 --count=75 --keep=%t
"""Canonicalization changes neither a program's results nor whether it fails."""

from driver import check_seeds, make_parser

AS_WRITTEN = ["--target=reference", "--simplify=false"]


def check(case):
    expected = case.run("program.mlir", *AS_WRITTEN)
    for rewrite in ["canonicalize", "tx-canonicalize-zero-size"]:
        case.transform("program.mlir", f"{rewrite}.mlir", f"--{rewrite}")
        case.expect(expected, f"{rewrite}.mlir", *AS_WRITTEN)


check_seeds(make_parser(__doc__).parse_args(), check)
