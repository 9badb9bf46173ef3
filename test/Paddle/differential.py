# REQUIRES: paddle, numpy
# RUN: %python %s --cases 750
"""Compares TensorX with the paddlepaddle package on random calls. See docs/paddle.md."""

import argparse
import random
import shlex
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "Inputs"))

import paddle_side
import tensorx_side
from cases import Outcome, agree
from generate import generate
from programs import Program
from rules import explain
from specification import specified
from stand_ins import call_with_stand_in, needs_stand_in

TARGETS = ("cpu", "cuda-emulated", "reference")
CALLS_PER_PROGRAM = 32
FAILURES = ("TensorX breaks the specification", "Paddle differs, and no rule says why")


@dataclass
class Trial:
    """Everything about a trial follows from the seed and its number."""

    seed: int
    number: int

    def __post_init__(self):
        self.case = generate(random.Random(f"call {self.seed} {self.number}"))
        self.expected = specified(self.case)
        self.target = TARGETS[self.number % len(TARGETS)]

    def add_to(self, program):
        program.add(self.case, self.expected, random.Random(f"types {self.seed} {self.number}"))


def program_of(trials):
    program = Program()
    for trial in trials:
        trial.add_to(program)
    return program


def run_alone(trial):
    return tensorx_side.run(program_of([trial]), trial.target)


def run_together(trials):
    """Valid calls share a process, whose start costs more than they do."""
    shared = tensorx_side.run(program_of(trials), trials[0].target)
    if not shared.accepted:
        alone = [run_alone(trial) for trial in trials]
        # A program that fails although each of its calls works is a fault too.
        return [shared] * len(trials) if all(outcome.accepted for outcome in alone) else alone
    results = iter(shared.results)
    return [Outcome(results=[next(results) for _ in trial.expected.results]) for trial in trials]


def tensorx_outcomes(trials):
    waiting = {target: [] for target in TARGETS}
    for trial in trials:
        if trial.expected.refused:
            yield trial, run_alone(trial)
            continue
        group = waiting[trial.target]
        group.append(trial)
        if len(group) == CALLS_PER_PROGRAM:
            yield from zip(group, run_together(group), strict=True)
            group.clear()
    for group in filter(None, waiting.values()):
        yield from zip(group, run_together(group), strict=True)


def paddle_outcome(worker, trial):
    case = trial.case
    outcome = call_with_stand_in(worker, case) if needs_stand_in(case) else worker.call(case)
    if not agree(case, trial.expected, outcome):
        worker.stop()  # It may have written out of bounds, and must not spoil later calls.
    return outcome


def verdict_on(trial, tensorx, paddle):
    if not agree(trial.case, trial.expected, tensorx):
        return FAILURES[0]
    if not agree(trial.case, tensorx, paddle):
        reason = explain(trial.case, trial.expected, paddle)
        return f"rule {reason}" if reason else FAILURES[1]
    if tensorx.refused:
        return "both refuse"
    return "same results in a stand-in type" if needs_stand_in(trial.case) else "same results"


def report(trial, verdict, tensorx, paddle, keep):
    program = program_of([trial])
    print(f"case {trial.number} on {trial.target}: {verdict}", program.text(), sep="\n")
    print(f"inputs: {program.inputs}\nspecified: {trial.expected}")
    print(f"TensorX: {tensorx}\nPaddle: {paddle}\n", flush=True)
    if keep:
        folder = keep / str(trial.number)
        folder.mkdir(parents=True, exist_ok=True)
        command = tensorx_side.write_command(program, trial.target, folder)
        (folder / "run.sh").write_text(f"{shlex.join(command)}\n")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=750, help="run the cases 0 to N - 1")
    parser.add_argument("--only", type=int, nargs="+", help="run just the cases with these numbers")
    parser.add_argument("--keep", type=Path, help="a folder for the files of failing cases")
    return parser.parse_args()


def main():
    options = parse_options()
    trials = (Trial(options.seed, number) for number in options.only or range(options.cases))
    worker = paddle_side.Worker()
    verdicts, coverage = Counter(), Counter()
    for trial, tensorx in tensorx_outcomes(trials):
        paddle = paddle_outcome(worker, trial)
        verdict = verdict_on(trial, tensorx, paddle)
        if verdict in FAILURES:
            report(trial, verdict, tensorx, paddle, options.keep)
        verdicts[verdict + (" (Paddle crashes)" if paddle.crashed else "")] += 1
        coverage.update((trial.case.op, f"on {trial.target}"))
        coverage["invalid"] += trial.expected.refused
    worker.stop()

    print(f"{verdicts.total()} cases, seed {options.seed}, Paddle {paddle_side.VERSION}")
    for name, count in [*sorted(coverage.items()), *verdicts.most_common()]:
        print(f"{count:7}  {name}")
    return any(verdict.startswith(FAILURES) for verdict in verdicts)


if __name__ == "__main__":
    sys.exit(main())
