"""Runs an experiment, and says what value its threshold should have."""

import dataclasses
import functools
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import Any

import runners
import tensorx
from experiments import Crossover, Experiment
from workload import Workload

# A smaller gain, as a geometric mean over the grid, may be noise.
MIN_GAIN = 1.05
# A forced schedule that takes this long, and this many times the default, gets no larger shape.
HOPELESS_SECONDS, HOPELESS_FACTOR = 0.5, 10
DEFAULT = "default"


@functools.cache
def ask(flag: str) -> str:
    return subprocess.check_output(["tensor-opt", flag], text=True)


def list_rivals(threshold: str) -> list[str]:
    """The schedules of the threshold's target and op. The full solver is only a cross-check."""
    family = ".".join(threshold.split(".")[:2]) + "."
    names = (line.split()[0] for line in ask("--list-schedules").splitlines())
    return [name for name in names if name.startswith(family) and "full-solver" not in name]


def find_range(threshold: str) -> tuple[int, int]:
    pattern = rf"^# {re.escape(threshold)} = .*?, (\d+) to (\d+);"
    ((least, greatest),) = re.findall(pattern, ask("--list-thresholds"), re.MULTILINE)
    return int(least), int(greatest)


@dataclasses.dataclass
class Trial:
    """An experiment whose programs are compiled, and whose results are checked."""

    experiment: Experiment
    # Like `runners.ours`.
    prepare: Callable[..., runners.Runner]
    # For each shape: by the default, by values of the threshold, and by forced schedules.
    rivals: dict[str, dict[str, runners.Runner]] = dataclasses.field(default_factory=dict)
    hopeless: set[str] = dataclasses.field(default_factory=set)

    def enter_all(self, make: Callable[[Callable[[], Workload]], Workload]) -> None:
        experiment = self.experiment
        if not isinstance(experiment, Crossover):
            for label, work in experiment.works.items():
                self.enter(label, make(work), list(experiment.values), [])
            return
        extremes, schedules = (
            list(find_range(experiment.threshold)),
            list_rivals(experiment.threshold),
        )
        for point in experiment.points:
            made = make(functools.partial(experiment.make, point))
            self.enter(str(point), made, extremes, schedules)

    def enter(self, label: str, work: Workload, values: list[int], schedules: list[str]) -> None:
        seconds: list[float] = []

        def check(**options: Any) -> runners.Runner:
            runner = self.prepare(work, False, **options)
            start = time.perf_counter()
            runners.check(work, runner)
            seconds.append(time.perf_counter() - start)
            return runner

        rivals = self.rivals[label] = {DEFAULT: check()}
        for value in values:
            with tempfile.NamedTemporaryFile("w") as file:
                print(self.experiment.threshold, "=", value, file=file, flush=True)
                rivals[str(value)] = check(tuning=file.name)
        for schedule in schedules:
            if schedule in self.hopeless:
                continue
            try:
                rivals[schedule] = check(force_schedule=schedule)
                if seconds[-1] > max(HOPELESS_SECONDS, HOPELESS_FACTOR * seconds[0]):
                    self.hopeless.add(schedule)
            except tensorx.Error as error:
                if "is legal nowhere" not in str(error):
                    raise

    def time(self, clock: runners.Clock) -> dict[str, dict[str, float]]:
        return {label: clock.time_in_turns(rivals) for label, rivals in self.rivals.items()}


def predict(experiment: Experiment, times: dict[str, dict[str, float]]) -> dict[int, list[float]]:
    """The time of each shape, for each value that the threshold might get."""
    if not isinstance(experiment, Crossover):
        return {value: [each[str(value)] for each in times.values()] for value in experiment.values}
    least, greatest = find_range(experiment.threshold)
    always, never = (greatest, least) if experiment.is_maximum else (least, greatest)

    def pays(point: int, value: int) -> bool:
        return point <= value if experiment.is_maximum else point >= value

    # The grid says nothing of what lies further out.
    beyond = experiment.points[0] - 1 if experiment.is_maximum else experiment.points[-1] + 1
    return {
        value: [
            times[str(point)][str(always if pays(point, value) else never)]
            for point in experiment.points
        ]
        for value in (*experiment.points, beyond)
        if least <= value <= greatest
    }


def conclude(experiment: Experiment, times: dict[str, dict[str, float]]) -> str:
    """The experiment's lines of a tuning file."""
    lines = []
    for label, each in times.items():
        best = min(each, key=each.__getitem__)
        loss = each[DEFAULT] / each[best] - 1
        figures = ", ".join(f"{name} {seconds * 1e6:.1f}" for name, seconds in each.items())
        lines.append(f"#   at {label}: the default loses {loss:.0%} to {best} ({figures})")

    usual = statistics.geometric_mean(each[DEFAULT] for each in times.values())
    means = {
        value: statistics.geometric_mean(some) for value, some in predict(experiment, times).items()
    }
    value = min(means, key=means.__getitem__)
    gain = usual / means[value]
    verdict = f"{experiment.threshold} = {value}  # the default loses {gain - 1:.0%} over the grid"
    return "\n".join([verdict if gain >= MIN_GAIN else f"# {verdict}, so it stays", *lines, "\n"])
