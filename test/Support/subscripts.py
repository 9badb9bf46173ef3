"""Seeded subscripts as Python writes them, about one in five of them wrong.

A pattern fixes all that a compile depends on, so that its many calls share one.
"""

import dataclasses
import random

import numpy as np

CALLS_PER_PATTERN = 40
EXTENTS = [0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 7, 9]
KINDS = ["index", "slice", "slice", "array", "array", "array", "list", "mask", "mask", "newaxis"]


def count_named(entry):
    if entry is None or entry is Ellipsis or isinstance(entry, bool):
        return 0
    return entry.ndim if isinstance(entry, np.ndarray) and entry.dtype == bool else 1


@dataclasses.dataclass
class Call:
    x: np.ndarray
    key: tuple
    # None for a read.
    value: np.ndarray | None

    @property
    def op(self):
        return "get_value" if self.value is None else "index_put"

    def with_numpy(self):
        """None for a refusal."""
        try:
            if self.value is None:
                return np.array(self.x[self.key])
            result, value = self.x.copy(), self.value
            # Surplus extents must be 1. NumPy refuses even those for one element or a whole mask,
            # and takes any for an empty selection.
            for _ in range(value.ndim - self.x[self.key].ndim):
                value = value.squeeze(0)
            result[self.key] = value
            return result
        except (IndexError, ValueError, TypeError):
            return None

    def with_tensorx(self):
        import tensorx

        try:
            if self.value is None:
                return tensorx.get_value(self.x, self.key)
            return tensorx.set_value(self.x, self.value, index=self.key)
        except tensorx.Error:
            return None


class Pattern:
    def __init__(self, rng, element_types, index_types):
        self.rank = rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5])
        self.dtype, self.value_rank = (
            rng.choice(element_types),
            rng.choice([None] * 5 + [0, 0, 1, 2, 3]),
        )
        self.entries = []
        left = rng.randint(min(self.rank, 1), self.rank) + (rng.random() < 0.02)
        while left > 0 or rng.random() < 0.1:
            kind = rng.choice(KINDS) if left else rng.choice(["newaxis", "truth"])
            rank = rng.choice([0, 1, 1, 1, 2, 2, 3])
            if kind in ("mask", "list"):
                rank = min(max(rank, 1), left) if kind == "mask" else 1
            given = [rng.random() < 0.5 for _ in range(3)]
            self.entries.append((kind, rank, given, rng.choice(index_types)))
            left -= {"mask": rank, "newaxis": 0, "truth": 0}.get(kind, 1)
        for _ in range(rng.choices([0, 1, 2], [60, 39, 1])[0]):
            self.entries.insert(rng.randint(0, len(self.entries)), ("ellipsis", 0, None, None))

    def count_named(self):
        counts = {"newaxis": 0, "truth": 0, "ellipsis": 0}
        return sum(
            rank if kind == "mask" else counts.get(kind, 1) for kind, rank, *_ in self.entries
        )

    def draw(self, rng):
        numbers = np.random.default_rng(rng.getrandbits(32))
        pool = EXTENTS if rng.random() < 0.2 else EXTENTS[1:]
        shape = [rng.choice(pool) for _ in range(self.rank)]
        common = [rng.choice(pool) for _ in range(3)]
        key, dim = [], 0
        for entry in self.entries:
            key.append(draw_entry(rng, numbers, entry, [*shape[dim:], 2, 2, 2], common))
            dim += (
                max(self.rank - self.count_named(), 0) if key[-1] is ... else count_named(key[-1])
            )
        x = numbers.integers(1, 100, shape).astype(self.dtype)
        call = Call(np.asarray(x), tuple(key), None)
        if self.value_rank is not None:
            selected = call.with_numpy()
            sides = [1] * 3 + list(() if selected is None else selected.shape)
            sides = [
                rng.choices([n, 1, 2], [80, 18, 2])[0]
                for n in sides[len(sides) - self.value_rank :]
            ]
            call.value = np.asarray(numbers.integers(-100, 0, sides).astype(self.dtype))
        return call


def draw_entry(rng, numbers, entry, extents, common):
    kind, rank, given, dtype = entry
    extent, is_wrong = extents[0], rng.random() < 0.03
    if kind == "slice":
        step = 0 if is_wrong else rng.choice([1, 1, 2, 3, -1, -1, -2])
        parts = rng.randint(-extent - 2, extent + 2), rng.randint(-extent - 2, extent + 2), step
        return slice(*(part if is_given else None for part, is_given in zip(parts, given)))
    if kind == "index":
        return (
            rng.choice([extent, ~extent])
            if is_wrong or not extent
            else rng.randrange(-extent, extent)
        )
    if kind == "mask":
        mask = np.zeros([side + is_wrong for side in extents[:rank]], bool)
        # Index arrays beside it must broadcast with its count.
        common[-1] = min(common[-1], mask.size) if rng.random() < 0.5 else mask.size // 2
        mask.flat[rng.sample(range(mask.size), common[-1])] = True
        return mask
    if kind in ("array", "list"):
        shape = [rng.choices([n, 1, 2], [80, 19, 1])[0] for n in common[3 - rank :]]
        least = 0 if np.dtype(dtype).kind == "u" else -extent
        array = np.asarray(numbers.integers(least, max(extent, 1) + is_wrong, shape).astype(dtype))
        return array.tolist() if kind == "list" else array
    return {"newaxis": None, "ellipsis": ..., "truth": rng.random() < 0.8}[kind]


def draw_calls(seed, count, element_types, index_types):
    for number in range(count):
        first = number - number % CALLS_PER_PATTERN
        pattern = Pattern(random.Random(f"pattern {seed} {first}"), element_types, index_types)
        yield pattern.draw(random.Random(f"call {seed} {number}"))


def agree(first, second):
    if first is None or second is None:
        return first is second
    return (first.dtype, first.shape, first.tobytes()) == (
        second.dtype,
        second.shape,
        second.tobytes(),
    )
