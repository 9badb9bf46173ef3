"""Runs a program with tensor-run."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from cases import Outcome
from elements import DTYPES, as_storable

TIME_LIMIT_SECONDS = 300


def write_command(program, target, folder):
    """Writes the program and its inputs to `folder`, and returns the command that runs there."""
    (folder / "main.mlir").write_text(program.text())
    command = ["tensor-run", "main.mlir", f"--target={target}"]
    for position, value in enumerate(program.inputs):
        if isinstance(value, np.ndarray):
            np.save(folder / f"input{position}.npy", as_storable(value))
            value = f"input{position}.npy"
        command.append(f"--input={value}")
    return command


def run(program, target):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outputs = [folder / f"result{k}.npy" for k in range(len(program.result_elements))]
        command = write_command(program, target, folder) + [f"--output={path}" for path in outputs]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, timeout=TIME_LIMIT_SECONDS
            )
        except subprocess.TimeoutExpired:
            return Outcome(crash="no answer")
        if done.returncode == 0:
            return Outcome(results=list(map(_load, outputs, program.result_elements)))
    errors = [line for line in done.stderr.splitlines() if "error:" in line]
    if done.returncode == 1 and errors:
        return Outcome(refusal=errors[0])
    return Outcome(crash=f"status {done.returncode}: {done.stderr[:500]}")


def _load(path, element):
    array = np.load(path)
    return array.view(DTYPES[element]) if array.dtype.kind in "uV" else array
