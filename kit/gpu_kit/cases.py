"""A case is a process of its own, so that a crash, a hang or a lost context costs only that one."""

import contextlib
import dataclasses
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

KIT = Path(__file__).resolve().parents[2]


@dataclasses.dataclass
class Case:
    name: str
    command: Sequence[str | Path]
    environment: Mapping[str, str] = dataclasses.field(default_factory=dict)
    # What it must print, since some tools give status 0 when they have run nothing.
    proof: str = ""
    # What it prints if it has a good reason not to run.
    excuse: str = ""


@dataclasses.dataclass
class Outcome:
    name: str
    # Empty if it passed.
    problem: str
    seconds: float = 0
    output: str = ""
    is_skipped: bool = False


class Process:
    """A running case, and all that it starts. It has `seconds`, and again after a pause."""

    def __init__(self, case: Case, seconds: float) -> None:
        self.case, self.allowed, self.seconds = case, seconds, 0.0
        self.folder = tempfile.TemporaryDirectory(prefix="gpu-kit-", ignore_cleanup_errors=True)
        self.log = Path(self.folder.name, "log")
        with self.log.open("wb") as log:
            # Through `env`, a missing program fails the case like anything else.
            self.child = subprocess.Popen(
                ["env", *case.command],
                cwd=self.folder.name,
                env={**os.environ, **case.environment, "TMPDIR": self.folder.name},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.since = time.monotonic()

    def wait(self, deadline: float, or_pause: bool = False) -> bool:
        """Returns whether it has ended in time, or with `or_pause` has stopped itself."""
        events = os.WEXITED | os.WNOHANG | os.WNOWAIT | (os.WSTOPPED if or_pause else 0)
        deadline = min(deadline, self.since + self.allowed)
        while not (event := os.waitid(os.P_PID, self.child.pid, events)):
            if time.monotonic() > deadline:
                break
            time.sleep(0.02)
        self.seconds += time.monotonic() - self.since
        self.since = time.monotonic()
        return event is not None

    def resume(self) -> None:
        self.since = time.monotonic()
        os.kill(self.child.pid, signal.SIGCONT)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)

    def finish(self, has_ended: bool) -> Outcome:
        self.kill()
        # A process may be stuck in the driver for good.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.child.wait(5)
        output, status = self.log.read_text(errors="replace"), self.child.returncode
        self.folder.cleanup()
        outcome = Outcome(self.case.name, "", self.seconds, output)
        if not has_ended:
            outcome.problem = f"stopped after {self.seconds:.0f} seconds"
        elif status < 0:
            outcome.problem = f"crashed: {signal.strsignal(-status)}"
        elif status > 0:
            outcome.problem = f"exited with status {status}"
        elif self.case.excuse and self.case.excuse in output:
            outcome.is_skipped = True
        elif not re.search(self.case.proof, output, re.MULTILINE):
            outcome.problem = f"did not print {self.case.proof!r}"
        return outcome
