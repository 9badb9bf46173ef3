"""The parts that measure: bench and sweep."""

import json
import sys
from pathlib import Path
from typing import Any

import report

from gpu_kit.cases import Case, Outcome
from gpu_kit.checks import find_cuda_tool
from gpu_kit.runner import Runner

NUM_WORST = 5
# What the counters of those take.
PROFILE_SECONDS = 100
# The most that one workload and its peers hold.
BYTES_PER_CASE = 7 * 2**30
SECTIONS = ["SpeedOfLight", "MemoryWorkloadAnalysis", "Occupancy", "LaunchStats"]
FIGURES = "figures: "


def call_worker(runner: Runner, suite: str, *arguments: str) -> list[str | Path]:
    return [sys.executable, "-m", "gpu_kit.worker", runner.target, suite, *arguments]


def read_figures(output: str | None) -> Any:
    lines = (line for line in (output or "").splitlines() if line.startswith(FIGURES))
    return json.loads(next(lines, "null").removeprefix(FIGURES))


def count_wave(runner: Runner, survey: Any) -> int:
    return max(min(runner.jobs, int(survey["free bytes"]) // BYTES_PER_CASE), 1)


def measure(runner: Runner, suite: str, spare: float) -> list[report.Row]:
    survey = read_figures(runner.ask(Case("survey", call_worker(runner, suite, "survey"))))
    if not survey:
        return []
    table, peers, rate = f"{runner.results.part}.md", survey["peers"], survey["copy rate"]
    title = f"{survey['machine']}; copies {rate / 1e9:,.0f} GB/s; microseconds a call."
    heading = f"\n{title} Revision {runner.results.revision}.\n\n{report.format_header(peers)}\n"
    runner.results.append(table, heading)

    cases = [
        Case(name, call_worker(runner, suite, "time", name, str(rate)), proof=f"^{FIGURES}")
        for name in survey["names"]
    ]
    rows = []
    for outcome in runner.run_in_waves(runner.select(cases), count_wave(runner, survey), spare):
        # A peer's failure fails the case, but does not cost the figures of the others.
        figures = read_figures(outcome.output)
        runner.results.add(outcome, figures)
        if figures:
            rows.append(report.Row(**figures))
            runner.results.append(table, report.format_row(rows[-1], peers) + "\n")
    print(heading, *(report.format_row(row, peers) + "\n" for row in rows), sep="")
    return rows


def profile(runner: Runner, name: str) -> Outcome:
    command = call_worker(runner, "listed", "profile", name)
    if runner.is_emulated:
        return runner.run(Case(f"traffic/{name}", command, proof="^load sectors: "))
    ncu = [find_cuda_tool("ncu"), "--clock-control=none", "--profile-from-start=off"]
    ncu += ["--launch-count=12", *(f"--section={section}" for section in SECTIONS)]
    return runner.run(Case(f"ncu/{name}", [*ncu, *command], proof="Duration"))


def bench(runner: Runner) -> None:
    rows = measure(runner, "listed", PROFILE_SECONDS)
    if not runner.is_emulated:
        runner.case_seconds = min(runner.case_seconds, PROFILE_SECONDS / 2)
    for row in sorted((row for row in rows if row.peers), key=lambda row: row.speedup)[:NUM_WORST]:
        outcome = profile(runner, row.name)
        runner.results.add(outcome, only=f"^{row.name}$")
        runner.results.append("counters.txt", f"==== {outcome.name}\n{outcome.output}\n")


def tune(runner: Runner) -> None:
    survey = read_figures(runner.ask(Case("survey", call_worker(runner, "tuning", "survey"))))
    if not survey:
        return
    file = f"{runner.target}.tuning"
    # A threshold may stand in the file only once.
    (runner.results.folder / file).write_text(
        f"# Written by a sweep of revision {runner.results.revision}. Times are microseconds.\n"
        + "# A rehearsal on the emulator, with NO GPU's times.\n"
        * (runner.target == "cuda-emulated")
        + "\n"
    )
    # The defaults are what it compares with.
    cases = [
        Case(
            name,
            call_worker(runner, "tuning", "time", name),
            {"TENSORX_TUNING": ""},
            proof=f"^{FIGURES}",
        )
        for name in survey["names"]
    ]
    for outcome in runner.run_in_waves(runner.select(cases), count_wave(runner, survey), 0):
        figures = read_figures(outcome.output)
        runner.results.add(outcome, figures and figures["seconds"])
        if figures:
            runner.results.append(file, figures["lines"])
    print(f"Pass --tuning={runner.results.folder / file} to use the result.")


def sweep(runner: Runner) -> None:
    tune(runner)
    if runner.target != "cpu":
        measure(runner, "sweep", 0)
