"""Runs cases within the time that a part has."""

import contextlib
import dataclasses
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from gpu_kit.cases import Case, Outcome, Process
from gpu_kit.results import Results

OUT_OF_TIME = "not run: the part ran out of time"


@dataclasses.dataclass
class Runner:
    target: str
    only: re.Pattern[str]
    jobs: int
    case_seconds: float
    deadline: float
    results: Results
    running: set[Process] = dataclasses.field(default_factory=set)

    @property
    def is_emulated(self) -> bool:
        return self.target != "cuda"

    def select(self, cases: Sequence[Case]) -> list[Case]:
        return [case for case in cases if self.only.search(case.name)]

    @contextlib.contextmanager
    def start(self, case: Case) -> Iterator[Process]:
        process = Process(case, self.case_seconds)
        self.running.add(process)
        try:
            yield process
        except BaseException:
            process.kill()
            raise
        finally:
            self.running.discard(process)

    def run(self, case: Case) -> Outcome:
        if time.monotonic() > self.deadline:
            return Outcome(case.name, OUT_OF_TIME)
        with self.start(case) as process:
            return process.finish(process.wait(self.deadline))

    def ask(self, case: Case) -> str | None:
        """The output of a step that the part needs. It counts as a case only if it fails."""
        outcome = self.run(case)
        if outcome.problem:
            self.results.add(outcome, only=self.only.pattern)
        return None if outcome.problem else outcome.output

    def run_together(self, cases: Sequence[Case]) -> None:
        def run_and_record(case: Case) -> None:
            self.results.add(self.run(case))

        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                list(pool.map(run_and_record, self.select(cases)))
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                for process in list(self.running):
                    process.kill()
                raise

    def run_in_waves(self, cases: Sequence[Case], size: int, spare: float) -> Iterator[Outcome]:
        """Cases get ready together and stop themselves. Then each has the machine to itself.

        It ends `spare` seconds before the part must.
        """
        deadline = self.deadline - spare
        for first in range(0, len(cases), size):
            wave = cases[first : first + size]
            if time.monotonic() > deadline:
                yield from (Outcome(case.name, OUT_OF_TIME) for case in wave)
                continue
            with contextlib.ExitStack() as stack:
                ready = []
                for process in [stack.enter_context(self.start(case)) for case in wave]:
                    if process.wait(deadline, or_pause=True):
                        ready.append(process)
                    else:
                        yield process.finish(has_ended=False)
                for process in ready:
                    process.resume()
                    yield process.finish(process.wait(deadline))
