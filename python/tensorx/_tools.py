"""Starts the command-line tools that the wheel holds."""

import functools
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def start(name: str) -> NoReturn:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / name, [name, *sys.argv[1:]])


tensor_compile = functools.partial(start, "tensor-compile")
tensor_lsp_server = functools.partial(start, "tensor-lsp-server")
tensor_opt = functools.partial(start, "tensor-opt")
tensor_run = functools.partial(start, "tensor-run")
