"""Reads a tuning file once, since a sweep may write it again while the process runs."""

import os
from pathlib import Path
from typing import NamedTuple

from ._native import Error


class Tuning(NamedTuple):
    name: bytes = b""
    contents: bytes = b""


def read_tuning(path: str | os.PathLike[str] | None = None) -> Tuning:
    path = path or os.environ.get("TENSORX_TUNING")
    try:
        # With no contents, the compiler would open the file by itself.
        return Tuning(os.fsencode(path), Path(path).read_bytes() or b"\n") if path else Tuning()
    except OSError as error:
        raise Error(f"error: tuning: cannot open {error.filename}: {error.strerror}") from error
