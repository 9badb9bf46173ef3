"""Spells calls as one MLIR function, hiding a random part of their extents and numbers."""

import numpy as np
from elements import element_of


class Program:
    def __init__(self):
        self.inputs = []
        self.result_elements = []
        self._arguments = []
        self._ops = []
        self._results = []

    def add(self, case, expected, rng):
        """The spelling depends on `rng` alone, so a call is the same in any company."""
        self._rng = rng
        self._hidden_share = rng.choice((0, 0.5, 1))
        self._expected = expected
        getattr(self, f"_{case.op}")(case)

    def text(self):
        names, types = (", ".join(column) for column in zip(*self._results, strict=True))
        return "\n".join(
            [
                f"func.func @main({', '.join(self._arguments)}) -> ({types}) {{",
                *(f"  {op}" for op in self._ops),
                f"  return {names} : {types}",
                "}\n",
            ]
        )

    def _hides(self):
        return self._rng.random() < self._hidden_share

    def _type(self, shape, element):
        extents = "".join("?x" if n is None or self._hides() else f"{n}x" for n in shape)
        return f"tensor<{extents}{element}>"

    def _argument(self, value, type):
        name = f"%arg{len(self.inputs)}"
        self.inputs.append(value)
        self._arguments.append(f"{name}: {type}")
        return name

    def _tensor(self, array):
        type = self._type(array.shape, element_of(array))
        return self._argument(array, type), type

    def _number(self, number):
        if number is None:
            return ""
        return self._argument(number, "index") if self._hides() else str(number)

    def _result_type(self, rank, element, position=0):
        """An invalid call declares no extent, so that its result type is not what is refused."""
        known = self._expected.accepted
        shape = self._expected.results[position].shape if known else [None] * rank
        return self._type(shape, element)

    def _emit(self, op, result_types, element):
        names = [f"%r{len(self._results) + k}" for k in range(len(result_types))]
        self._ops.append(f"{', '.join(names)} = {op}")
        self._results += zip(names, result_types, strict=True)
        self.result_elements += [element] * len(names)

    def _emit_functional(self, head, operand_types, rank, element, count=1):
        types = [self._result_type(rank, element, position) for position in range(count)]
        self._emit(f"{head} : ({', '.join(operand_types)}) -> ({', '.join(types)})", types, element)

    def _concat(self, case):
        names, types = zip(*map(self._tensor, case.inputs), strict=True)
        head = f"tx.concat axis({case.axis}) {', '.join(names)}"
        self._emit_functional(head, types, case.inputs[0].ndim, element_of(case.inputs[0]))

    def _split(self, case):
        name, type = self._tensor(case.x)
        sizes = ", ".join(map(self._number, case.sizes))
        head = f"tx.split axis({case.axis}) {name} sizes [{sizes}]"
        self._emit_functional(head, [type], case.x.ndim, element_of(case.x), len(case.sizes))

    def _subscript_entry(self, entry):
        if isinstance(entry, slice):
            bounds = f"{self._number(entry.start)}:{self._number(entry.stop)}"
            return bounds if entry.step is None else f"{bounds}:{self._number(entry.step)}"
        return {None: "newaxis", ...: "..."}.get(entry) or self._number(entry)

    def _set_value(self, case):
        (x, x_type), (value, value_type) = self._tensor(case.x), self._tensor(case.value)
        subscript = ", ".join(map(self._subscript_entry, case.subscript))
        op = f"tx.set_value {value} into {x}[{subscript}] : {value_type} into {x_type}"
        self._emit(op, [x_type], element_of(case.x))

    def _put_along_axis(self, case):
        names, types = zip(*map(self._tensor, (case.x, case.indices, case.values)), strict=True)
        attributes = [
            *(f"{name} = false" for name in ("broadcast", "include_self") if not vars(case)[name]),
            *(name for name in ("unique_indices", "deterministic") if vars(case)[name]),
        ]
        head = (
            f"tx.put_along_axis axis({case.axis}) reduce({case.reduce}) {', '.join(names)}"
            f" {{{', '.join(attributes)}}}"
        )
        self._emit_functional(head, types, case.x.ndim, element_of(case.x))

    def _matrix_rank(self, case):
        x, x_type = self._tensor(case.x)
        words, types = ["tx.matrix_rank", x], [x_type]
        for keyword, tolerance in case.tolerances.items():
            name, type = self._tensor(tolerance)
            words.append(f"{keyword}({name})")
            types.append(type)
        if case.hermitian:
            words.append("{hermitian}")
        rank = max(0, case.x.ndim - 2, *map(np.ndim, case.tolerances.values()))
        self._emit_functional(" ".join(words), types, rank, "i64")
