# REQUIRES: numpy
# RUN: rm -rf %t && env PYTHONPATH=%root/kit %python %s %t
"""The kit's runner loses one case to a crash or a hang, and keeps to its time."""

import json
import re
import sys
import time
from pathlib import Path

from gpu_kit import results
from gpu_kit.cases import Case
from gpu_kit.runner import OUT_OF_TIME, Runner

folder = results.KIT = Path(sys.argv[1])
folder.mkdir()
(folder / "REVISION").write_text("abc\n")


def make_runner(seconds=60, only=""):
    outcomes = results.Results(folder, "tests", "cuda")
    return Runner("cuda", re.compile(only), 2, 3, time.monotonic() + seconds, outcomes)


def shell(name, script, **options):
    return Case(name, ["sh", "-c", script], **options)


runner = make_runner(only="^(?!unwanted)")
runner.run_together(
    [
        shell("hangs", f"(sleep 4; touch {folder}/survivor) & sleep 1000"),
        shell("crashes", "echo last words; kill -SEGV $$"),
        shell("is silent", "true", proof="^PASS"),
        shell("is excused", "echo needs two", proof="^PASS", excuse="needs two"),
        Case("is missing", ["no-such-program"]),
        shell("unwanted", "false"),
        # By now, the file has those before it.
        shell("passes", f"grep -q crashes {folder}/results.jsonl && echo PASS", proof="^PASS"),
    ]
)
lines = (folder / "results.jsonl").read_text().splitlines()
records = {record["case"]: record for record in map(json.loads, lines)}
assert {name: record.get("problem", record["status"]) for name, record in records.items()} == {
    "hangs": "stopped after 3 seconds",
    "crashes": "crashed: Segmentation fault",
    "is silent": "did not print '^PASS'",
    "is excused": "skipped",
    "is missing": "exited with status 127",
    "passes": "passed",
}, records
assert (runner.results.passed, runner.results.failed) == (1, 4)
assert records["crashes"]["repeat"].endswith("run tests --target=cuda '--only=^crashes$'")
assert "last words" in (folder / "failures.txt").read_text()

# A wave gets ready together, and is then timed one by one.
log = folder / "log"
turn = f"echo ready >>{log}; kill -STOP $$; echo start >>{log}; sleep 0.2; echo end >>{log}"
wave = [shell("first", turn), shell("fails", "false"), shell("stuck", "sleep 1000")]
outcomes = make_runner().run_in_waves([*wave, shell("second", turn), shell("third", turn)], 4, 0)
assert [outcome.name for outcome in outcomes if not outcome.problem] == ["first", "second", "third"]
assert log.read_text().split() == ["ready", "ready", *["start", "end"] * 2, "ready", "start", "end"]
assert not (folder / "survivor").exists()

late = make_runner(seconds=0.5)
assert late.run(shell("slow", "sleep 2")).problem.startswith("stopped")
assert late.run(shell("never", "true")).problem == OUT_OF_TIME
