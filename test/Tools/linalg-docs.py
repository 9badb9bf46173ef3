# RUN: %python %s %root/docs/linalg.md
"""Each command of docs/linalg.md prints what the page shows."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

text = Path(sys.argv[1]).read_text()
sessions = re.findall(r"```console\n\$ (.*?)\n([^\n]*\n)```", text, re.DOTALL)
assert len(sessions) == text.count("```console") > 0
with tempfile.TemporaryDirectory() as folder:
    for name, program in re.findall(r"as `(\S+)`:\n\n```mlir\n(.*?)```", text, re.DOTALL):
        Path(folder, name).write_text(program)
    for command, shown in sessions:
        printed = subprocess.check_output(command, shell=True, cwd=folder, text=True)
        assert printed == shown, f"{command}\nprinted {printed}"
