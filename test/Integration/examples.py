# RUN: %python %s %target %root
"""Each example, and each program in the docs, prints its `// Result:` lines."""

import re
import subprocess
import sys
from pathlib import Path

target, root = sys.argv[1], Path(sys.argv[2])
programs = [path.read_text() for path in root.glob("examples/*.mlir")]
assert len(programs) >= 4
for page in [root / "README.md", *root.glob("docs/*.md")]:
    blocks = re.findall(r"```mlir\n(.*?)```", page.read_text(), re.DOTALL)
    programs += [block for block in blocks if "// Result:" in block]

for program in programs:
    inputs = [f"--input={text}" for text in re.findall(r"// Input: (.*)", program)]
    command = ["tensor-run", "-", f"--target={target}", *inputs]
    printed = subprocess.check_output(command, input=program, text=True).splitlines()
    assert printed == re.findall(r"// Result: (.*)", program), f"{program}\nprinted {printed}"
