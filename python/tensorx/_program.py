"""Has the program of one op built and compiled, for each new form of its operands."""

from . import _cache, _native
from ._forms import HOST, RawForm, choose_chip, find_device, read_forms


def dispatch(function: str, op: "_native._Op", in_place: bool = False) -> _native.Dispatcher:
    name = f"tensorx.{function}"

    def choose(arguments: list[RawForm], results: list[RawForm]) -> _native.Entry:
        program = _native.write_program(name, op, arguments, results, in_place)
        device = find_device(read_forms(arguments + results))
        return _cache.compile_cached(program, name, "" if device == HOST else choose_chip(device))

    return _native.Dispatcher(name, choose, converts_numbers=True)
