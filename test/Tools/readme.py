# RUN: %python %s %root/README.md
"""The README's program lowers to what the README shows."""

import re
import subprocess
import sys
from pathlib import Path

text = Path(sys.argv[1]).read_text()
program = re.search(r"```mlir\n(.*?)```", text, re.DOTALL)[1]
command, *shown = re.search(r"```console\n(.*?)```", text, re.DOTALL)[1].splitlines()
lowered = subprocess.check_output(["tensor-opt", command.split()[2]], input=program, text=True)
for line in shown:
    pattern = ".*".join(map(re.escape, line.strip().split("...")))
    assert re.search(pattern, lowered), line
