"""Runs one part of the GPU kit. docs/gpu-kit.md says what each does."""

import argparse
import os
import re
import signal
import sys
import time
from pathlib import Path
from typing import NoReturn

KIT = Path(__file__).resolve().parents[2]
PATHS = [str(KIT / folder) for folder in ("python", "benchmarks", "test/Support", "vendor")]
sys.path[:1] = PATHS

from gpu_kit import checks, timings  # noqa: E402
from gpu_kit.cases import Case  # noqa: E402
from gpu_kit.results import Results  # noqa: E402
from gpu_kit.runner import Runner  # noqa: E402

PARTS = {
    "smoke": checks.smoke,
    "tests": checks.tests,
    "sanitize": checks.sanitize,
    "bench": timings.bench,
    "sweep": timings.sweep,
}
# With its start and its end, a part then stays under nine minutes.
PART_SECONDS, PLANNED_CORES = 520, 16
# A case that hangs holds up a whole wave, or one job.
CASE_SECONDS = {"smoke": 120, "tests": 300, "sanitize": 150, "bench": 150, "sweep": 150}


def read_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from error


def read_positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is no positive integer")
    return int(text)


class Parser(argparse.ArgumentParser):
    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        super().exit(min(status, 1), message)


def parse_flags() -> argparse.Namespace:
    cores = len(os.sched_getaffinity(0))
    parser = Parser(prog="run", description=__doc__)
    add = parser.add_argument
    add("part", choices=PARTS)
    add("--target", choices=["cuda", "cuda-emulated", "cpu"], default="cuda")
    add("--output", type=Path, default=Path("gpu-kit-results"), help="a folder to append to")
    add("--only", type=read_pattern, default="", help="a regular expression for the cases' names")
    add("--jobs", type=read_positive, default=min(cores, PLANNED_CORES), help="cases at once")
    seconds = PART_SECONDS * max(PLANNED_CORES // cores, 1)
    add("--seconds", type=read_positive, default=seconds, help="for the whole part")
    add("--case-seconds", type=read_positive, help="until a case is stopped")
    flags = parser.parse_args()
    if flags.target == "cpu" and flags.part != "sweep":
        parser.error("only sweep takes --target=cpu")
    return flags


def prepare_environment(target: str) -> None:
    inherited = filter(None, [os.environ.get("PYTHONPATH")])
    os.environ.update(
        PATH=f"{KIT / 'bin'}{os.pathsep}{os.environ['PATH']}",
        PYTHONPATH=os.pathsep.join([*PATHS, *inherited]),
        PYTHONUNBUFFERED="1",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        TENSORX_CACHE_DIR="",
        TENSORX_TEST_NEEDS_GPU="1",
        # Many cases share the cores and the GPU's memory.
        OMP_NUM_THREADS="2",
        TORCHINDUCTOR_COMPILE_THREADS="1",
        XLA_PYTHON_CLIENT_PREALLOCATE="false",
    )
    # The tools are in no environment of pip, so they must be led to its cuSOLVER.
    libraries = [Path(folder, "nvidia/cu13/lib") for folder in sys.path]
    loader = [
        os.environ.get("LD_LIBRARY_PATH"),
        *(str(path) for path in libraries if path.is_dir()),
    ]
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, loader))
    if target == "cpu":
        del os.environ["OMP_NUM_THREADS"]
    if target == "cuda-emulated":
        os.environ["JAX_PLATFORMS"] = "cpu"


def run_part(flags: argparse.Namespace, results: Results) -> None:
    deadline = time.monotonic() + flags.seconds
    seconds = flags.case_seconds or CASE_SECONDS[flags.part]
    runner = Runner(flags.target, flags.only, flags.jobs, seconds, deadline, results)
    machine = runner.run(Case("machine", [sys.executable, "-m", "gpu_kit.machine", flags.target]))
    print(machine.output, end="")
    (flags.output / "machine.txt").write_text(machine.output)
    if machine.problem:
        return results.add(machine, only=flags.only.pattern)
    PARTS[flags.part](runner)
    if results.passed + results.failed == 0:
        print("error: no case ran")


def main() -> int:
    flags = parse_flags()
    prepare_environment(flags.target)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        results = Results(flags.output, flags.part, flags.target)
    except OSError as error:
        print(f"error: cannot write to {flags.output}: {error.strerror}\n0 passed, 1 failed")
        return 1
    try:
        run_part(flags, results)
    except KeyboardInterrupt:
        print("error: interrupted")
        results.failed += 1
    if results.failed:
        print(f"{flags.output / 'failures.txt'} has the output, and how to repeat each failure.")
    print(f"{results.passed} passed, {results.failed} failed")
    return int(results.failed > 0 or results.passed == 0)


sys.exit(main())
