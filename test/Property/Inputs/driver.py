"""Checks a property on a range of seeds, and keeps the files of each seed that fails."""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from programs import generate

TIMEOUT_SECONDS = 120


class Violation(Exception):
    pass


class Case:
    """One program in its own directory. Every command is logged to `commands.sh` there."""

    def __init__(self, program, directory):
        self.program, self.directory = program, directory
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "program.mlir").write_text(program.text)
        (directory / "program-cpu.mlir").write_text(program.text_for_cpu)
        (directory / "commands.sh").write_text("")
        self.input_flags = []
        for position, value in enumerate(program.inputs):
            if isinstance(value, np.ndarray):
                # NumPy's header for f8E5M2 is one that it cannot read back.
                is_native = value.dtype.type.__module__ == "numpy"
                array = value if is_native else value.view(f"u{value.itemsize}")
                value = f"input{position}.npy"
                np.save(directory / value, array.copy(order="C"))
            self.input_flags.append(f"--input={value}")

    def execute(self, *command):
        """Returns the error of a clean refusal, or None. A crash or a hang is a violation."""
        self.last_command = shlex.join(command)
        with open(self.directory / "commands.sh", "a") as log:
            print(self.last_command, file=log)
        try:
            done = subprocess.run(
                command,
                cwd=self.directory,
                capture_output=True,
                errors="replace",
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Violation("hangs") from None
        if done.returncode == 0:
            return None
        if done.returncode == 1 and "error:" in done.stderr:
            return done.stderr
        raise Violation(f"exits with status {done.returncode}\n{done.stderr}")

    def transform(self, source, output, *flags):
        if error := self.execute("tensor-opt", source, *flags, "-o", output):
            raise Violation(f"is refused\n{error}")
        return (self.directory / output).read_bytes()

    def run(self, source, *flags):
        """The results' .npy files, or none for a program that must fail and does."""
        outputs = [f"result{position}.npy" for position in range(self.program.result_count)]
        for output in outputs:
            (self.directory / output).unlink(missing_ok=True)
        output_flags = [f"--output={output}" for output in outputs]
        error = self.execute("tensor-run", source, *flags, *self.input_flags, *output_flags)
        if error and not self.program.must_fail:
            raise Violation(f"is refused\n{error}")
        if self.program.must_fail and not error:
            raise Violation("succeeds, but one of its ops must fail")
        return [] if error else [np.load(self.directory / output) for output in outputs]

    def expect(self, expected, source, *flags):
        for position, actual in enumerate(self.run(source, *flags)):
            wanted = expected[position]
            if (actual.shape, actual.tobytes()) != (wanted.shape, wanted.tobytes()):
                np.save(self.directory / f"expected{position}.npy", wanted)
                raise Violation(
                    f"differs in result {position}\nexpected {wanted!r}\ngot {actual!r}"
                )


def make_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=0, help="the first program's seed")
    parser.add_argument("--count", type=int, default=10, help="how many programs to check")
    parser.add_argument("--keep", type=Path, help="where failures stay (default: a new folder)")
    return parser


def check_seeds(options, check):
    root = options.keep or Path(tempfile.mkdtemp(prefix="tensorx-property-"))
    failed = []
    for seed in range(options.seed, options.seed + options.count):
        case = Case(generate(seed), root / f"seed-{seed}")
        try:
            check(case)
        except Violation as violation:
            failed.append(seed)
            print(f"seed {seed}: the program {violation}")
            print(f"cd {shlex.quote(str(case.directory))} && {case.last_command}\n", flush=True)
        else:
            shutil.rmtree(case.directory)
    if failed:
        sys.exit(f"{len(failed)} of {options.count} programs failed, with seeds {failed}")
    if not options.keep:
        root.rmdir()
    print(f"{options.count} programs passed")
