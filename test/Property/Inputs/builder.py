"""Writes a function's text, and makes up arguments and constants as ops ask for them."""

import itertools
import random
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from tensors import (
    ANY_BITS,
    DTYPES,
    FLOATS,
    SIGNLESS,
    SMALL,
    Tensor,
    dense_literal,
    names,
    random_array,
    scalar_literal,
)


@dataclass
class Argument:
    name: str
    type: str
    value: object  # An array, or the text of a scalar.
    tensor: Tensor = None
    attributes: list = field(default_factory=list)


class Builder:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.dynamic_share = self.rng.choice([0, 0.3, 0.6, 1])
        self.constant_share = self.rng.choice([0, 0.2, 0.2, 0.8])
        self.zero_share = self.rng.choice([0, 0, 0.05, 0.2])
        self.numbers = itertools.count()
        self.arguments = []
        self.callees = []
        self.lines = []
        self.type_of = {}
        self.visible = []
        self.counters = []  # The induction variables in scope, each with its trip count.

    def chance(self, probability):
        return self.rng.random() < probability

    def extent(self):
        return 0 if self.chance(self.zero_share) else self.rng.choice([1, 2, 2, 3, 3, 4, 5, 8])

    def long_extent(self):
        """Scatters change their schedule above 32."""
        return self.rng.choice([32, 33, 40, 67])

    def shape(self):
        shape = [self.extent() for _ in range(self.rng.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 4]))]
        if shape and self.chance(0.25):
            shape[self.rng.randrange(len(shape))] = self.long_extent()
        return tuple(shape)

    def hide_some(self, shape):
        return [self.chance(self.dynamic_share) for _ in shape]

    def name(self, type):
        name = f"%v{next(self.numbers)}"
        self.type_of[name] = type
        return name

    def declare(self, element, shape, bound, dynamic=None):
        if dynamic is None:
            dynamic = self.hide_some(shape)
        tensor = Tensor(self.name(None), element, tuple(shape), tuple(dynamic), bound)
        self.type_of[tensor.name] = tensor.type
        return tensor

    def declare_like(self, tensor, bound):
        return self.declare(tensor.element, tensor.shape, bound, tensor.dynamic)

    def emit(self, text):
        self.lines += text.splitlines()

    def define(self, result, text):
        self.emit(f"{result} = {text}")
        self.visible.append(result)
        return result

    def scalar(self, type, text):
        name = self.name(type)
        self.emit(f"{name} = {text}")
        return name

    @contextmanager
    def region(self):
        """Yields a list that ends up with the region's indented lines."""
        outer = self.lines, self.visible, self.counters
        self.lines, self.visible, self.counters = [], list(self.visible), list(self.counters)
        indented = []
        yield indented
        indented += ["  " + line for line in self.lines]
        self.lines, self.visible, self.counters = outer

    def scalar_argument(self, type, value):
        self.arguments.append(Argument(self.name(type), type, str(value)))
        return self.arguments[-1].name

    def constant_index(self, number):
        return self.scalar("index", f"arith.constant {number} : index")

    def dim(self, tensor, dim):
        return self.scalar(
            "index", f"tensor.dim {tensor}, {self.constant_index(dim)} : {tensor.type}"
        )

    def index(self, number):
        """An `index` value that is `number` at run time."""
        extents = [(t, d) for t in self.visible for d, n in enumerate(t.shape) if n == number]
        if extents and self.chance(0.5):
            return self.dim(*self.rng.choice(extents))
        if self.chance(0.25):
            return self.constant_index(number)
        return self.scalar_argument("index", number)

    def number(self, number):
        """A literal or an `index` value."""
        return self.index(number) if self.chance(self.dynamic_share * 0.7) else str(number)

    def dynamic_extents(self, tensor):
        return [self.index(n) for d, n in enumerate(tensor.shape) if tensor.dynamic[d]]

    def cast(self, tensor, dynamic):
        if tensor.dynamic == tuple(dynamic):
            return tensor
        result = self.declare(tensor.element, tensor.shape, tensor.bound, dynamic)
        return self.define(result, f"tensor.cast {tensor} : {tensor.type} to {result.type}")

    def empty(self, element, shape, dynamic=None):
        """Is not visible, since only an op that overwrites all of it may use it."""
        result = self.declare(element, shape, 0, dynamic)
        self.emit(f"{result} = tensor.empty({names(self.dynamic_extents(result))}) : {result.type}")
        return result

    def argument(self, element, array, bound=ANY_BITS, dynamic=None):
        tensor = self.declare(element, array.shape, bound, dynamic)
        self.arguments.append(Argument(tensor.name, tensor.type, array, tensor))
        self.visible.append(tensor)
        return tensor

    def holding(self, element, array, bound=ANY_BITS):
        """An argument or a constant with the elements of `array`."""
        # `arith.constant` cannot hold unsigned integers.
        if element.startswith("ui") or not self.chance(self.constant_share):
            return self.argument(element, array, bound)
        result = self.declare(element, array.shape, bound, [False] * array.ndim)
        self.define(result, f"arith.constant {dense_literal(array, element)} : {result.type}")
        return self.cast(result, self.hide_some(array.shape))

    def element_scalar(self, element):
        """A scalar that is SMALL."""
        value = random_array(self.rng, element, (), SMALL)[()]
        if element.startswith("complex"):
            part = element[len("complex<") : -1]
            parts = names([self.element_scalar(part), self.element_scalar(part)])
            return self.scalar(element, f"complex.create {parts} : {element}")
        if element.startswith("ui") or self.chance(0.4):
            return self.scalar_argument(element, int(value))
        suffix = "" if element == "i1" else f" : {element}"
        return self.scalar(element, f"arith.constant {scalar_literal(value, element)}{suffix}")

    def splat(self, element, shape):
        result = self.declare(element, shape, SMALL)
        if element in SIGNLESS + FLOATS and not any(result.dynamic) and self.chance(0.5):
            value = scalar_literal(random_array(self.rng, element, (), SMALL)[()], element)
            return self.define(result, f"arith.constant dense<{value}> : {result.type}")
        extents = f"[{names(self.dynamic_extents(result))}]" if any(result.dynamic) else ""
        value = self.element_scalar(element)
        return self.define(result, f"tensor.splat {value}{extents} : {result.type}")

    def leaf(self, element, shape):
        if self.chance(0.12):
            return self.splat(element, shape)
        bound = self.rng.choice([SMALL, ANY_BITS])
        return self.holding(element, random_array(self.rng, element, shape, bound), bound)

    def array_of(self, element, shape, choices):
        numbers = self.rng.choices(choices, k=int(np.prod(shape)))
        return np.array(numbers, DTYPES[element]).reshape(shape)

    def existing(self, element, shape):
        matches = [t for t in self.visible if (t.element, t.shape) == (element, tuple(shape))]
        return self.rng.choice(matches) if matches else None
