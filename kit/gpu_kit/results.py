"""Writes each outcome as it comes, so that a part that is cut off loses nothing."""

import json
import re
import shlex
import sys
import threading
from pathlib import Path

from gpu_kit.cases import KIT, Outcome

MAX_OUTPUT = 8000


class Results:
    """All parts append to the same few files."""

    def __init__(self, folder: Path, part: str, target: str) -> None:
        self.folder, self.part, self.target = folder, part, target
        self.revision = (KIT / "REVISION").read_text().strip()
        self.passed = self.failed = 0
        self.lock = threading.Lock()
        folder.mkdir(parents=True, exist_ok=True)
        self.append("results.jsonl", "")

    def append(self, name: str, text: str) -> None:
        with (self.folder / name).open("a") as file:
            file.write(text)

    def spell_repeat(self, only: str) -> str:
        command = shlex.join(
            [str(KIT / "run"), self.part, f"--target={self.target}", f"--only={only}"]
        )
        return f"PYTHON={shlex.quote(sys.executable)} {command}"

    def add(self, outcome: Outcome, figures: object = None, only: str | None = None) -> None:
        """`only` selects what repeats it, if that is not its own name."""
        status = "failed" if outcome.problem else "skipped" if outcome.is_skipped else "passed"
        record = {"part": self.part, "target": self.target, "revision": self.revision}
        record |= {"case": outcome.name, "status": status}
        repeat = self.spell_repeat(f"^{re.escape(outcome.name)}$" if only is None else only)
        extras = {"problem": outcome.problem, "repeat": repeat} if outcome.problem else {}
        line = {**record, "seconds": round(outcome.seconds, 1), **extras, "figures": figures}
        with self.lock:
            self.passed += status == "passed"
            self.failed += status == "failed"
            self.append("results.jsonl", json.dumps(line) + "\n")
            print(f"{status:8}{outcome.seconds:6.1f} s  {outcome.name}  {outcome.problem}".rstrip())
            if outcome.problem:
                heading = f"==== {self.part} {outcome.name}: {outcome.problem}"
                self.append("failures.txt", f"{heading}\n{repeat}\n\n{shorten(outcome.output)}\n")


def shorten(output: str) -> str:
    """A sanitizer names the cause first, and a test last."""
    if len(output) <= MAX_OUTPUT:
        return output
    return f"{output[: MAX_OUTPUT // 2]}\n[...]\n{output[-MAX_OUTPUT // 2 :]}"
