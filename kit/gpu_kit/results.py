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

    def spell_repeat(self, name: str) -> str:
        only = f"--only=^{re.escape(name)}$"
        command = shlex.join([str(KIT / "run"), self.part, f"--target={self.target}", only])
        return f"PYTHON={shlex.quote(sys.executable)} {command}"

    def add(self, outcome: Outcome, figures: object = None, repeats: str = "") -> None:
        """`repeats` names the case to run again, if that is another."""
        status = "failed" if outcome.problem else "skipped" if outcome.is_skipped else "passed"
        record = {"part": self.part, "target": self.target, "revision": self.revision}
        record |= {"case": outcome.name, "status": status}
        repeat = self.spell_repeat(repeats or outcome.name)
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
