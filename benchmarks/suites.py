"""The suites of workloads, and how one workload is measured."""

import dataclasses
import random
from collections.abc import Callable

import gathers
import moves
import ranks
import report
import runners
import scatters
import torch
from workload import Case, Workload

NUM_NEARBY, NUM_NEARBY_GATHERS = 30, 20


def list_cases(suite: str, shrink: int, seed: int, max_work: float) -> list[Case]:
    """The data is a `shrink`th of a GPU's. `max_work` limits a sweep's batch * size^3."""
    if suite == "sweep":
        return ranks.sweep(max_work)
    if suite == "listed":
        return [case for some in (moves, scatters, gathers, ranks) for case in some.listed(shrink)]
    rng = random.Random(seed)
    return [
        (moves.nearby if number % 3 else scatters.nearby)(rng, f"N{number}", shrink)
        for number in range(1, NUM_NEARBY + 1)
    ] + [gathers.nearby(rng, f"NG{n}", shrink) for n in range(1, NUM_NEARBY_GATHERS + 1)]


def make_workload(case: Case, device: str) -> Workload:
    # A default device sends each use of a tensor through Python, so it is not set while timing.
    with torch.device(device):
        return case.make()


@dataclasses.dataclass
class Contest:
    """A workload, and those who run it."""

    case: Case
    work: Workload
    rivals: dict[str, runners.Runner] = dataclasses.field(default_factory=dict)

    def enter_ours(self, ours: Callable[[Workload, bool], runners.Runner]) -> None:
        """Also checks the results."""
        for form in ("static", "dynamic") if self.case.has_dynamic_form else ("static",):
            self.rivals[form] = ours(self.work, form == "dynamic")
            runners.check(self.work, self.rivals[form])

    def enter_peer(self, name: str) -> None:
        """Its first call compiles what it needs."""
        if peer := runners.PEERS[name](self.work):
            peer.time_batch(1)
            self.rivals[name] = peer

    def time(self, copy_rate: float, clock: runners.Clock) -> report.Row:
        times = clock.time_in_turns(self.rivals)
        ours, dynamic = times.pop("static"), times.pop("dynamic", None)
        floor = self.work.traffic / copy_rate
        return report.Row(self.case.name, self.case.description, floor, ours, dynamic, times)
