"""Valid tx ops. Each function applies one to `x`, and returns None where it does not fit."""

import math

import numpy as np
from operands import concat_of, is_small_enough, operand, partition, spell_axis
from tensors import ANY_BITS, DTYPES, FLOATS, REDUCIBLE, SMALL, names, replaced, types

# bf16, the least precise type that reduces, holds every whole number up to here.
EXACT_LIMIT = 256


def concat(b, x):
    if x.rank == 0 or not is_small_enough((4, *x.shape)):
        return None
    axis = b.rng.randrange(x.rank)
    inputs = [x]
    for _ in range(b.rng.choice([0, 1, 1, 1, 2, 3])):
        extent = x.shape[axis] if b.chance(0.4) else b.extent()
        inputs.append(operand(b, x.element, replaced(x.shape, axis, extent)))
    b.rng.shuffle(inputs)
    return concat_of(b, inputs, axis)


def split(b, x):
    if x.rank == 0:
        return None
    axis = b.rng.randrange(x.rank)
    sizes = partition(b, x.shape[axis], b.rng.choice([1, 2, 2, 3, 4]))
    parts = [b.declare(x.element, replaced(x.shape, axis, n), x.bound) for n in sizes]
    b.emit(
        f"{names(parts)} = tx.split {spell_axis(b, axis, x.rank)} {x} "
        f"sizes [{names(map(b.number, sizes))}] : ({x.type}) -> ({types(parts)})"
    )
    b.visible += parts
    if b.chance(0.7):
        return b.rng.choice(parts)
    return concat_of(b, parts[:: b.rng.choice([1, -1])], axis)


def subscript_entry(b, extent):
    """The entry's text, and the extents that it selects."""
    counters = [name for name, trips in b.counters if max(trips, 1) <= extent]
    if counters and b.chance(0.5):
        return b.rng.choice(counters), []
    if extent and b.chance(0.2):
        return b.number(b.rng.randrange(-extent, extent)), []
    step = b.rng.choice([None, None, None, 1, -1, -1, 2, -2, 3])
    while True:
        start, end = (b.rng.choice([None, b.rng.randint(-extent - 2, extent + 2)]) for _ in "se")
        count = len(range(extent)[start:end:step])
        if count or b.chance(0.2):
            break
    parts = [start, end] if step is None else [start, end, step]
    return ":".join("" if part is None else b.number(part) for part in parts), [count]


def subscript(b, shape):
    first, last = sorted(b.rng.randint(0, len(shape)) for _ in range(2))
    entries = [subscript_entry(b, n) for n in shape[:first]]
    if b.chance(0.5):
        entries.append(("...", list(shape[first:last])))
        first = last
    entries += [subscript_entry(b, n) for n in shape[first:]]
    if b.chance(0.2):
        entries.insert(b.rng.randint(0, len(entries)), ("newaxis", [1]))
    entries = entries or [("...", [])]
    texts = [text for text, _ in entries]
    if texts[-1] == ":" and len(texts) > 1 and "..." not in texts:
        texts.pop()
    return names(texts), [n for _, extents in entries for n in extents]


def broadcastable_to(b, shape):
    if b.chance(0.55):
        return tuple(shape)
    return tuple(1 if b.chance(0.3) else n for n in shape[b.rng.randint(0, len(shape)) :])


def set_value_of(b, value, dest, entries):
    return b.define(
        b.declare_like(dest, max(dest.bound, value.bound)),
        f"tx.set_value {value} into {dest}[{entries}] : {value.type} into {dest.type}",
    )


def set_value(b, x):
    entries, selected = subscript(b, x.shape)
    surplus = (1,) if b.chance(0.1) else ()
    return set_value_of(
        b, operand(b, x.element, surplus + broadcastable_to(b, selected)), x, entries
    )


def store_into_larger(b, x):
    if x.rank == 0 or not is_small_enough((2, *x.shape)):
        return None
    axis = b.rng.randrange(x.rank)
    dest = operand(b, x.element, replaced(x.shape, axis, 2 * x.shape[axis]))
    entry = b.rng.choice(["::2", "1::2", "::-2", f"{x.shape[axis]}:"])
    return set_value_of(b, x, dest, names([":"] * axis + [entry]))


def overwrite_empty(b, x):
    entries = names(b.rng.choice([":", "::-1"]) for _ in x.shape) or "..."
    return set_value_of(b, x, b.empty(x.element, x.shape), entries)


def scatter_indices(b, shape, axis, extent, is_unique):
    element = b.rng.choice(["i32", "i64"])
    if not is_unique:
        slots = range(-extent, extent) if b.chance(0.7) else [0, -1]
        return b.holding(element, b.array_of(element, shape, slots or [0]))
    keys = np.random.default_rng(b.rng.getrandbits(32)).random(replaced(shape, axis, extent))
    slots = keys.argsort(axis).take(range(shape[axis]), axis)
    return b.holding(
        element, (slots - b.array_of(element, shape, [0, extent])).astype(DTYPES[element])
    )


def bound_in_any_order(reduce, x, values, count):
    """The bound of a float reduction, or None if the order of its updates could show."""
    bound = max(x.bound, values.bound)
    if bound == ANY_BITS:
        return None
    if reduce in ("add", "mean"):
        bound = x.bound + count * values.bound
    if reduce == "mul":
        bound = max(x.bound, 1) * max(values.bound, 1) ** count
    if bound > EXACT_LIMIT:
        return None
    return ANY_BITS if reduce == "mean" else bound


def put_along_axis(b, x):
    shape = x.shape or (1,)
    axis = b.rng.randrange(len(shape))
    count = b.long_extent() if b.chance(0.35) else b.extent()
    if shape[axis] == 0 or not is_small_enough(replaced(shape, axis, count)):
        count = min(shape[axis], 1)
    attributes = []
    if b.chance(0.6):
        updates = replaced(shape, axis, count)
        index_shape = replaced([1 if b.chance(0.3) else n for n in shape], axis, count)
        value_shape = broadcastable_to(b, updates)
    else:
        attributes.append("broadcast = false")
        index_shape = replaced([b.rng.randint(min(n, 1), n) for n in shape], axis, count)
        value_shape = () if b.chance(0.2) else [n + b.rng.choice([0, 0, 2]) for n in index_shape]
    is_unique = count <= shape[axis] and b.chance(0.3)
    if is_unique:
        attributes.append("unique_indices")
    if x.rank == 0 and b.chance(0.5):
        indices, value_shape = b.holding("i64", b.array_of("i64", (), [0, -1])), ()
    else:
        indices = scatter_indices(b, index_shape, axis, shape[axis], is_unique)
    values = operand(b, x.element, value_shape)

    reduce, bound = "assign", max(x.bound, values.bound)
    if x.element in REDUCIBLE and b.chance(0.7):
        reduce = b.rng.choice(["add", "mul", "mean", "amin", "amax"])
        bound = bound_in_any_order(reduce, x, values, count) if x.element in FLOATS else ANY_BITS
    if bound is None or b.chance(0.1):
        attributes.append("deterministic")
    if b.chance(0.4):
        attributes.append("include_self = false")
    result = b.declare(x.element, x.shape, ANY_BITS if bound is None else bound)
    operands = [x, indices, values]
    return b.define(
        result,
        f"tx.put_along_axis {spell_axis(b, axis, len(shape))} reduce({reduce}) {names(operands)} "
        f"{{{names(attributes)}}} : ({types(operands)}) -> {result.type}",
    )


def matrices_of_clear_rank(b, element, shape):
    """Diagonal, so that no solver's rounding can change the count."""
    matrices = np.zeros(shape, DTYPES[element])
    diagonal = range(min(shape[-2:]))
    scales = b.array_of(element, (*shape[:-2], len(diagonal)), [0, 1, -2, 3])
    matrices[..., diagonal, diagonal] = scales
    return b.holding(element, matrices, SMALL)


def matrix_rank(b, x):
    if x.rank < 2 or x.element not in ("f32", "f64", "complex<f32>", "complex<f64>"):
        return None
    kinds = b.rng.choice([[], ["tol"], ["atol"], ["rtol"], ["atol", "rtol"]])
    # Rounding may decide whether a singular value passes the default threshold.
    if x.size and (x.bound > SMALL or not kinds):
        x = matrices_of_clear_rank(b, x.element, x.shape)
    batch, clauses, operands = x.shape[:-2], "", [x]
    for kind in kinds:
        element = b.rng.choice(["f32", "f64"])
        shape = (2, *batch) if b.chance(0.15) else broadcastable_to(b, batch)
        batch = np.broadcast_shapes(batch, shape)
        # No singular value of whole numbers, nor a ratio of two, is transcendental.
        choices = [1 / math.pi, math.e / 3] + ([] if kind == "rtol" else [math.e])
        operands.append(b.holding(element, b.array_of(element, shape, choices)))
        clauses += f" {kind}({operands[-1]})"
    if (x.size == 0 or x.shape[-1] == x.shape[-2]) and b.chance(0.5):
        clauses += " {hermitian}"
    result = b.declare("i64", batch, ANY_BITS)
    return b.define(result, f"tx.matrix_rank {x}{clauses} : ({types(operands)}) -> {result.type}")
