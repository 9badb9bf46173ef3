"""Compiles MLIR, and calls its functions."""

import codecs
import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from . import _native
from ._forms import RawForm, choose_chip, find_device, guess_chip, read_forms
from ._native import Entry, Error
from ._tuning import Tuning, read_tuning

Function = _native.Dispatcher


class Source(NamedTuple):
    contents: bytes
    name: bytes
    full_rank_solver: bool = False
    tuning: Tuning = Tuning()
    force_schedule: str = ""

    def compile(
        self, chip: str, entry: bytes | None = None, strided: tuple[int, ...] = ()
    ) -> list[Entry]:
        flags = chip, self.full_rank_solver, self.tuning, self.force_schedule, entry, strided
        return _native.load(_native.compile(self.contents, self.name, *flags))


class Variants:
    """A function as written, and compiled again where a call brings views or another chip."""

    def __init__(self, source: Source, entry: Entry, chip: str, is_chip_fixed: bool) -> None:
        self.source, self.entry = source, entry
        self.chip, self.is_chip_fixed = chip, is_chip_fixed
        self.compiled: dict[tuple[str, tuple[int, ...]], Entry] = {(chip, ()): entry}

    def choose(self, arguments: list[RawForm], results: list[RawForm]) -> Entry:
        if len(arguments) != self.entry.num_arguments:
            return self.entry
        forms = read_forms(arguments + results)
        strided = tuple(
            position
            for position, (form, takes_views) in enumerate(zip(forms, self.entry.takes_views))
            if form and form.is_strided and not takes_views
        )
        chip = self.chip if self.is_chip_fixed else choose_chip(find_device(forms))
        if (chip, strided) not in self.compiled:
            self.compiled[chip, strided] = self.source.compile(chip, self.entry.name, strided)[0]
        return self.compiled[chip, strided]


class Module:
    """Compiled functions, by name: `module.main`, or `module["any name"]`."""

    def __init__(self, functions: dict[str, Function]) -> None:
        self.__dict__.update(functions)

    def __getitem__(self, name: str) -> Function:
        if name not in self.__dict__:
            raise Error(f"error: there is no public function @{name}, only {list(self)}")
        function: Function = self.__dict__[name]
        return function

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(f"there is no public function @{name}, only {list(self)}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.__dict__)

    def __repr__(self) -> str:
        return f"<tensorx.Module with {list(self)}>"


def read_source(source: str | bytes | os.PathLike[str], name: str | None) -> Source:
    if isinstance(source, os.PathLike):
        name = name or os.fspath(source)
        try:
            source = Path(source).read_bytes()
        except OSError as error:
            raise Error(f"error: cannot open {error.filename}: {error.strerror}") from error
    if not isinstance(source, str | bytes):
        raise TypeError(f"source must be str, bytes or a path, not {type(source).__name__}")
    if isinstance(source, str) and re.fullmatch(r"\S+\.mlir(bc)?", source) and source[:2] != "//":
        raise Error(f"error: a str is MLIR text: for a file, pass pathlib.Path({source!r})")
    name = name or "<source>"
    contents = source.encode(errors="surrogateescape") if isinstance(source, str) else source
    if contents.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Error(f"error: {name} is UTF-16: save it as UTF-8")
    return Source(contents.removeprefix(codecs.BOM_UTF8), os.fsencode(name))


def compile(
    source: str | bytes | os.PathLike[str],
    target: Literal["cpu", "cuda"] = "cpu",
    *,
    chip: str | None = None,
    name: str | None = None,
    full_rank_solver: bool = False,
    tuning: str | os.PathLike[str] | None = None,
    force_schedule: str | None = None,
) -> Module:
    """Compiles the public functions of MLIR text, of bytecode, or of the file at a path.

    `chip` is the oldest GPU to run on; by default, code suits the GPU of each call.
    `name` is the file name in the locations of errors.
    `full_rank_solver` has `matrix_rank` compute every singular value, as a cross-check.
    `tuning` is a file that overrides thresholds, in place of the one that `TENSORX_TUNING` names.
    `force_schedule` names a schedule to run wherever it is legal.
    """
    if target not in ("cpu", "cuda"):
        raise Error(f"error: unknown target {target!r}: expected 'cpu' or 'cuda'")
    if not isinstance(chip, str | None):
        raise Error(f"error: unknown chip {chip!r}: expected a name such as 'sm_90'")
    if not isinstance(force_schedule, str | None):
        raise Error(f"error: unknown schedule {force_schedule!r}: expected a name")
    text = read_source(source, name)._replace(
        full_rank_solver=full_rank_solver,
        tuning=read_tuning(tuning),
        force_schedule=force_schedule or "",
    )
    first_chip = "" if target == "cpu" else chip or guess_chip()
    variants = functools.partial(
        Variants, text, chip=first_chip, is_chip_fixed=target == "cpu" or bool(chip)
    )
    return Module(
        {
            os.fsdecode(entry.name): Function(entry.location, variants(entry).choose)
            for entry in text.compile(first_chip)
        }
    )
