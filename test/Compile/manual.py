# REQUIRES: install
# RUN: %python %s %root %build %t
"""The commands of the manual build the C example, and it prints what the manual shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

root, build, folder = map(Path, sys.argv[1:])
shutil.rmtree(folder, ignore_errors=True)
shutil.copytree(root / "examples/c", folder)
prefix = folder / "prefix"
subprocess.check_call(["cmake", "--install", build, "--prefix", prefix], stdout=subprocess.DEVNULL)

text = (root / "docs/compiled-libraries.md").read_text()
commands, shown = re.search(r"```sh\n(.*?)```.*?```text\n(.*?)```", text, re.DOTALL).groups()
environment = os.environ | {"PREFIX": str(prefix), "CC": "clang"}
printed = subprocess.check_output(["bash", "-ec", commands], cwd=folder, env=environment, text=True)
assert printed == shown, printed
