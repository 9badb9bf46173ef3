"""Finds or computes a tensor of a wanted shape, so that ops feed each other."""

import math

from tensors import names, replaced, types


def operand(b, element, shape):
    shape = tuple(shape)
    if (match := b.existing(element, shape)) and b.chance(0.6):
        return match
    larger = [
        t
        for t in b.visible
        if (t.element, t.rank) == (element, len(shape))
        and all(have >= want for have, want in zip(t.shape, shape, strict=True))
    ]
    if larger and shape and b.chance(0.4):
        return slice_of(b, b.rng.choice(larger), shape)
    if shape and b.chance(0.2):
        axis = b.rng.randrange(len(shape))
        sizes = partition(b, shape[axis], 2)
        return concat_of(b, [operand(b, element, replaced(shape, axis, n)) for n in sizes], axis)
    if len(shape) > 1 and b.chance(0.15):
        return transpose_of(b, operand(b, element, shape[::-1]), range(len(shape))[::-1])
    return b.leaf(element, shape)


def destination(b, element, shape, dynamic):
    """For an op that overwrites every element."""
    match = b.existing(element, shape)
    return b.cast(match, dynamic) if match and b.chance(0.5) else b.empty(element, shape, dynamic)


def partition(b, total, count):
    cuts = [0, *sorted(b.rng.randint(0, total) for _ in range(count - 1)), total]
    return [cuts[i + 1] - cuts[i] for i in range(count)]


def spell_axis(b, axis, rank):
    return f"axis({b.rng.choice([axis, axis - rank])})"


def concat_of(b, inputs, axis):
    first = inputs[0]
    shape = replaced(first.shape, axis, sum(t.shape[axis] for t in inputs))
    result = b.declare(first.element, shape, max(t.bound for t in inputs))
    return b.define(
        result,
        f"tx.concat {spell_axis(b, axis, first.rank)} {names(inputs)} "
        f": ({types(inputs)}) -> {result.type}",
    )


def slice_of(b, x, shape, drop_ones=False):
    offsets, sizes, strides, kept, dynamic = [], [], [], [], []
    for have, want in zip(x.shape, shape, strict=True):
        stride = 2 if 2 * want - 1 <= have and b.chance(0.3) else 1
        # Upstream's verifier wants the offset in bounds even when nothing is read.
        last_offset = max(have - max(want - 1, 0) * stride - 1, 0)
        offsets.append(b.number(b.rng.randint(0, last_offset)) if have else b.index(0))
        strides.append(b.number(stride))
        sizes.append("1" if drop_ones and want == 1 else b.number(want))
        if not (drop_ones and want == 1):
            kept.append(want)
            dynamic.append(sizes[-1].startswith("%"))
    result = b.declare(x.element, kept, x.bound, dynamic)
    return b.define(
        result,
        f"tensor.extract_slice {x}[{names(offsets)}] [{names(sizes)}] [{names(strides)}] "
        f": {x.type} to {result.type}",
    )


def transpose_of(b, x, permutation):
    shape = [x.shape[d] for d in permutation]
    init = destination(b, x.element, shape, [x.dynamic[d] for d in permutation])
    return b.define(
        b.declare_like(init, x.bound),
        f"linalg.transpose ins({x} : {x.type}) outs({init} : {init.type}) "
        f"permutation = [{names(permutation)}]",
    )


def is_small_enough(shape):
    return math.prod(shape) <= 4000 and len(shape) <= 5
