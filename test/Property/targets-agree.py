# REQUIRES: numpy
# RUN: env PYTHONPATH=%S/Inputs:%S/../Support %python %s --count=40 --keep=%t
# RUN: %if cuda %{ env PYTHONPATH=%S/Inputs:%S/../Support %python %s \
# RUN:   --count=40 --targets cuda --keep=%t.cuda %}
"""Every target gives the reference's bits, or its refusal, with and without simplification."""

from driver import check_seeds, make_parser

parser = make_parser(__doc__)
parser.add_argument("--targets", nargs="+", default=["cpu", "cuda-emulated"])
options = parser.parse_args()


def check(case):
    expected = case.run("program.mlir", "--target=reference", "--simplify=false")
    for target in ["reference", *options.targets]:
        source = "program-cpu.mlir" if target == "cpu" else "program.mlir"
        for simplify in ["true"] if target == "reference" else ["false", "true"]:
            case.expect(expected, source, f"--target={target}", f"--simplify={simplify}")


check_seeds(options, check)
