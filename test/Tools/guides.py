# RUN: rm -rf %t && cd %root/docs && %python %s %t tutorial.md tuning.md contributing.md
"""Each command of a guide prints what it shows, and each quoted source is in the file above it."""

import re
import subprocess
import sys
from pathlib import Path


def check_command(command, shown, folder):
    done = subprocess.run(
        f"({command}) 2>&1", shell=True, cwd=folder, stdout=subprocess.PIPE, text=True
    )
    assert (done.returncode != 0) == any("error:" in line for line in shown), done
    rest = " ".join(done.stdout.split())
    for part in re.split(r"\.\.\.|\n", "\n".join(shown)):
        part = " ".join(part.split())
        assert part in rest, f"{command}\ndoes not go on with\n{part}\nin\n{done.stdout[:6000]}"
        rest = rest[rest.index(part) + len(part) :]


for page in map(Path, sys.argv[2:]):
    folder, text = Path(sys.argv[1], page.stem), page.read_text()
    folder.mkdir(parents=True)
    blocks = list(re.finditer(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert blocks, page
    for block in blocks:
        language, body = block.groups()
        if language == "mlir":
            (folder / body.split()[1]).write_text(body)
        elif language == "console":
            for call in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                command, *shown = call.splitlines()
                check_command(command, shown, folder)
        elif language == "cpp":
            source = re.findall(r"\]\((\.\./.*?)\)", text[: block.start()])[-1]
            assert body in (page.parent / source).read_text(), f"{source} lacks\n{body}"
        else:
            # The kit's own rehearsal runs these.
            assert language == "sh" and body.startswith("gpu-kit/run "), body
