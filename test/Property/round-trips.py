# REQUIRES: numpy
# RUN: env PYTHONPATH=%S/Inputs:%S/../Support %python %s --seed=2000 --count=25 --keep=%t
"""A program is the same after a trip through custom syntax, generic syntax or bytecode."""

from driver import Violation, check_seeds, make_parser

# The generic form shows everything, even what a custom printer would drop.
GENERIC = "--mlir-print-op-generic"
FORMS = {"custom.mlir": [], "generic.mlir": [GENERIC], "bytecode.mlirbc": ["--emit-bytecode"]}


def check(case):
    expected = case.transform("program.mlir", "expected.mlir", GENERIC)
    for stored, flags in FORMS.items():
        case.transform("program.mlir", stored, *flags)
        if case.transform(stored, "actual.mlir", GENERIC) != expected:
            raise Violation("changes: compare actual.mlir with expected.mlir")


check_seeds(make_parser(__doc__).parse_args(), check)
