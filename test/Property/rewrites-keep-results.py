# REQUIRES: numpy
# RUN: env PYTHONPATH=%S/Inputs:%S/../Support %python %s --seed=1000 --count=75 --keep=%t
"""Canonicalization changes neither a program's results nor whether it fails."""

from driver import check_seeds, make_parser

AS_WRITTEN = ["--target=reference", "--simplify=false"]


# This one of upstream's takes it that no tensor grows in a loop: see docs/functions.md.
REWRITES = {
    "canonicalize": '=disable-patterns="(anonymous namespace)::ForOpTensorCastFolder"',
    "tx-canonicalize-zero-size": "",
}


def check(case):
    expected = case.run("program.mlir", *AS_WRITTEN)
    for rewrite, options in REWRITES.items():
        case.transform("program.mlir", f"{rewrite}.mlir", f"--{rewrite}{options}")
        case.expect(expected, f"{rewrite}.mlir", *AS_WRITTEN)


check_seeds(make_parser(__doc__).parse_args(), check)
