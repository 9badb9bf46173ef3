"""Valid ops with index tensors and masks, in the manner of tx_ops."""

import math

import numpy as np
from operands import is_small_enough, operand, spell_axis
from tensors import ANY_BITS, FLOATS, REDUCIBLE, names, replaced, types
from tx_ops import bound_in_any_order, broadcastable_to

INDEX_TYPES = ["i8", "i32", "i64", "i64", "ui8", "ui64"]


def choose_mode(b):
    return b.rng.choice(["error", "error", "skip", "clamp"])


def spell_mode(mode):
    """A default that is spelled out would not be printed again."""
    return [] if mode == "error" else [f'out_of_range = "{mode}"']


def indices(b, shape, extent, mode):
    """Entries for a dimension of `extent`, which may be gathered or computed themselves."""
    element, extent = b.rng.choice(INDEX_TYPES), min(extent, 100)
    least = 0 if element.startswith("u") else -extent if mode == "error" else -2
    choices = range(least, extent + 2 * (mode != "error"))
    if b.chance(0.15):
        table = b.holding(element, b.array_of(element, (5,), choices))
        inner = indices(b, shape, 5, "error")
        result = b.declare(element, shape, ANY_BITS)
        text = f"tx.get_value {table}[at({inner} : {inner.type})] : {table.type} -> {result.type}"
        return b.define(result, text)
    array = b.array_of(element, shape, choices)
    if element.startswith("u") or b.chance(0.75):
        return b.holding(element, array)
    noise = b.array_of(element, shape, range(8))
    first = b.holding(element, np.asarray(array ^ noise))
    second = b.cast(b.holding(element, noise), first.dynamic)
    return b.define(b.declare_like(first, ANY_BITS), f"arith.xori {first}, {second} : {first.type}")


def mask(b, shape, may_compute):
    array = b.array_of("i1", shape, [False, True])
    given = b.holding("i1", array)
    if may_compute and b.chance(0.4):
        given = b.define(b.declare_like(given, 1), f"arith.ori {given}, {given} : {given.type}")
    return given, array


def read_number(b, number):
    """An `index` that is computed from an element of a tensor."""
    holder = b.holding("i64", np.array([7, number - 1]))
    element = b.scalar("i64", f"tensor.extract {holder}[{b.constant_index(1)}] : {holder.type}")
    cast = b.scalar("index", f"arith.index_cast {element} : i64 to index")
    return b.scalar("index", f"arith.addi {cast}, {b.constant_index(1)} : index")


def subscript(b, shape, mode, may_compute_masks):
    """Its text, and the shape that it selects."""
    texts, key, dim = [], [], 0
    common = [b.long_extent() if b.chance(0.15) else b.extent() for _ in range(b.rng.randint(0, 2))]
    uses_mask = b.chance(0.35)
    while dim < len(shape):
        extent, count = shape[dim], 1
        if b.chance(0.1):
            texts.append("newaxis")
            key.append(None)
        if uses_mask and b.chance(0.6):
            count, uses_mask, common = b.rng.randint(0, len(shape) - dim), False, None
            tensor, array = mask(b, shape[dim : dim + count], may_compute_masks)
            text, entry = f"at({tensor} : {tensor.type})", array
        elif extent and b.chance(0.15):
            entry = b.rng.randrange(-extent, extent)
            text = read_number(b, entry) if b.chance(0.6) else b.number(entry)
        elif extent and not uses_mask and b.chance(0.6):
            own = broadcastable_to(b, common) if common else (1,) * b.rng.randint(0, 1)
            tensor = indices(b, own, extent, mode)
            text, entry = f"at({tensor} : {tensor.type})", np.zeros(own, int)
        else:
            text, entry = b.rng.choice([(":", np.s_[:]), ("::-1", np.s_[::-1]), ("1:", np.s_[1:])])
        texts.append(text)
        key.append(entry)
        dim += count
    return names(texts) or "...", np.empty(shape, bool)[(*key, ...)].shape


def get_value(b, x):
    mode = choose_mode(b)
    entries, selected = subscript(b, x.shape, mode, may_compute_masks=False)
    if not is_small_enough(selected):
        return None
    result = b.declare(x.element, selected, x.bound)
    marks = f"{{{names(spell_mode(mode))}}}"
    return b.define(result, f"tx.get_value {x}[{entries}] {marks} : {x.type} -> {result.type}")


def set_value(b, x):
    mode = choose_mode(b)
    entries, selected = subscript(b, x.shape, mode, may_compute_masks=True)
    if not is_small_enough(selected):
        return None
    marks = spell_mode(mode)
    read = f"[{entries}] {{{names(marks)}}} : {x.type}"
    if b.chance(0.25):
        value = b.declare(x.element, selected, x.bound, [False] * len(selected))
        b.define(value, f"tx.get_value {x}{read} -> {value.type}")
    else:
        value = operand(b, x.element, broadcastable_to(b, selected))
    reduce, bound = "assign", max(x.bound, value.bound)
    if x.element in REDUCIBLE and b.chance(0.6):
        reduce, bound = b.rng.choice(["add", "mul", "mean", "amin", "amax"]), ANY_BITS
        if x.element in FLOATS:
            bound = bound_in_any_order(reduce, x, value, math.prod(selected))
    marks += ["deterministic"] * (bound is None) + ["include_self = false"] * b.chance(0.3)
    clause = "" if reduce == "assign" else f"reduce({reduce}) "
    result = b.define(
        b.declare_like(x, ANY_BITS if bound is None else bound),
        f"tx.set_value {clause}{value} into {x}[{entries}] {{{names(marks)}}} "
        f": {value.type} into {x.type}",
    )
    if b.chance(0.2):
        again = b.declare(x.element, selected, result.bound, [False] * len(selected))
        b.define(again, f"tx.get_value {result}{read} -> {again.type}")
    return result


def take_along_axis(b, x):
    shape, mode = x.shape or (1,), choose_mode(b)
    axis = b.rng.randrange(len(shape))
    count = (b.long_extent() if b.chance(0.3) else b.extent()) if shape[axis] else 0
    broadcasts = b.chance(0.6)
    if broadcasts:
        own = [b.rng.choice([n, n, 1, b.extent() if n == 1 else n]) for n in shape]
        result_shape = [m if n == 1 else n for n, m in zip(shape, own, strict=True)]
    else:
        own = result_shape = [b.rng.randint(min(n, 1), n) for n in shape]
    own, result_shape = replaced(own, axis, count), replaced(result_shape, axis, count)
    if not is_small_enough(result_shape):
        return None
    operands = [x, indices(b, own, max(shape[axis], 1), mode)]
    result = b.declare(x.element, result_shape, x.bound)
    return b.define(
        result,
        f"tx.take_along_axis {spell_axis(b, axis, len(shape))} {names(operands)} "
        f"{{{names([f'broadcast = {str(broadcasts).lower()}', *spell_mode(mode)])}}} "
        f": ({types(operands)}) -> {result.type}",
    )


def slice_at_read_offset(b, x):
    if x.size == 0:
        return None
    sizes = [b.rng.randint(1, n) for n in x.shape]
    offsets = [b.rng.randint(0, n - size) for n, size in zip(x.shape, sizes, strict=True)]
    offsets = [read_number(b, n) if b.chance(0.6) else n for n in offsets]
    window = f"[{names(offsets)}] [{names(sizes)}] [{names([1] * x.rank)}]"
    if b.chance(0.5):
        part = b.declare(x.element, sizes, x.bound, [False] * x.rank)
        return b.define(part, f"tensor.extract_slice {x}{window} : {x.type} to {part.type}")
    part = b.cast(operand(b, x.element, sizes), [False] * x.rank)
    return b.define(
        b.declare_like(x, max(x.bound, part.bound)),
        f"tensor.insert_slice {part} into {x}{window} : {part.type} into {x.type}",
    )
