"""Writes the function of one op, for operands of given forms and any shape."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from . import _cache, _native
from ._forms import ELEMENTS, HOST, Form, RawForm, choose_chip, find_device, read_forms
from ._native import Entry, Error


class Tensor(NamedTuple):
    name: str
    element: str
    rank: int

    @property
    def type(self) -> str:
        return f"tensor<{'?x' * self.rank}{self.element}>"


class Program:
    """Takes the arguments of a call in order, and then its op."""

    def __init__(self, op: str, arguments: list[RawForm], results: list[RawForm]) -> None:
        self.name = f"tensorx.{op}"
        self.arguments, self.results = read_forms(arguments), read_forms(results)
        self.device = find_device(self.arguments + self.results)
        self.parameters: list[str] = []
        self.lines: list[str] = []

    def fail(self, problem: str) -> Error:
        return Error(f"{self.name}: error: {problem}")

    def annotate(self, kind: str, form: Form | None, *marks: str) -> str:
        if form and form.is_strided:
            marks += ("tx.strided",)
        if form and form.device == HOST and self.device != HOST:
            marks += ('tx.device = "cpu"',)
        return f"{kind} {{{', '.join(marks)}}}" if marks else kind

    def take_scalar(self, kind: str = "index") -> str:
        name = f"%a{len(self.parameters)}"
        self.parameters.append(f"{name}: {kind}")
        return name

    def take_array(self, role: str, in_place: bool = False) -> Tensor:
        form = self.arguments[len(self.parameters)]
        if form is None:
            raise self.fail(f"{role} must be an array with __dlpack__")
        if (form.code, form.bits) not in ELEMENTS:
            names = ", ".join(name for _, name in ELEMENTS.values())
            raise self.fail(f"the elements of {role} must be one of {names}")
        tensor = Tensor("", ELEMENTS[form.code, form.bits][0], form.rank)
        marks = ["tx.in_place = 0"] if in_place else []
        return tensor._replace(name=self.take_scalar(self.annotate(tensor.type, form, *marks)))

    def take_array_or_number(self, role: str, element: str) -> Tensor:
        if self.arguments[len(self.parameters)] is not None:
            return self.take_array(role)
        number = self.take_scalar(element)
        tensor = Tensor(f"{number}_tensor", element, 0)
        self.lines.append(f"{tensor.name} = tensor.splat {number} : {tensor.type}")
        return tensor

    def finish(self, op: str, types: Sequence[str]) -> Entry:
        """`op` is the text after the `=`, and `types` are those of its results."""
        names = ", ".join(f"%r{number}" for number in range(len(types)))
        # A result without `out` lives where the first argument does.
        first = self.arguments[0] and self.arguments[0]._replace(is_strided=False)
        forms = [form or first for form in self.results] + [first] * len(types)
        results = ", ".join(map(self.annotate, types, forms))
        lines = [*self.lines, f"{names} = {op}", f"return {names} : {', '.join(types)}"]
        location = f'loc("{self.name}")'
        source = (
            f"func.func @{self.name}({', '.join(self.parameters)}) -> ({results}) {{\n"
            + "".join(f"  {line} {location}\n" for line in lines)
            + f"}} {location}\n"
        )
        chip = "" if self.device == HOST else choose_chip(self.device)
        return _cache.compile_cached(source, self.name, chip)


def signature(operands: Sequence[Tensor], results: Sequence[str]) -> str:
    return f"({', '.join(tensor.type for tensor in operands)}) -> ({', '.join(results)})"


def dispatch(op: str, write: Callable[[Program], Entry]) -> _native.Dispatcher:
    """A function that has `write` make a program for each new form of its operands."""
    return _native.Dispatcher(
        f"tensorx.{op}", lambda arguments, results: write(Program(op, arguments, results))
    )
