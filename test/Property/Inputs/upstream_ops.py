"""Exact upstream ops. Each function applies one to `x`, and returns None where it does not fit."""

import math

from operands import destination, is_small_enough, operand, slice_of, transpose_of
from tensors import ANY_BITS, FLOATS, SIGNLESS, SMALL, names, types

INTEGER_OPS = ["addi", "subi", "muli", "xori", "andi", "ori", "maxsi", "minui"]
FLOAT_OPS = ["addf", "subf", "mulf", "maximumf", "minimumf"]


def peer(b, x):
    return b.cast(operand(b, x.element, x.shape), x.dynamic)


def without_nan(b, x):
    """NaN payloads after arithmetic differ between targets, and infinities lead to NaN."""
    if x.bound != ANY_BITS:
        return x
    limit = b.cast(b.splat(x.element, x.shape), x.dynamic)
    magnitude = b.define(b.declare_like(x, ANY_BITS), f"math.absf {x} : {x.type}")
    b.visible.remove(magnitude)
    is_tame = b.declare("i1", x.shape, 1, x.dynamic)
    b.define(is_tame, f"arith.cmpf olt, {magnitude}, {limit} : {x.type}")
    return select_of(b, is_tame, x, limit)


def select_of(b, mask, first, second):
    return b.define(
        b.declare_like(first, max(first.bound, second.bound)),
        f"arith.select {mask}, {first}, {second} : {mask.type}, {first.type}",
    )


def select(b, x):
    return select_of(b, b.cast(operand(b, "i1", x.shape), x.dynamic), x, peer(b, x))


def arithmetic(b, x):
    if x.element in SIGNLESS:
        op, operands, bound = b.rng.choice(INTEGER_OPS), [x, peer(b, x)], ANY_BITS
    elif x.element in FLOATS:
        op, operands = b.rng.choice(FLOAT_OPS), [without_nan(b, t) for t in (x, peer(b, x))]
        bound = 16 if max(t.bound for t in operands) <= SMALL else ANY_BITS
    else:
        return None
    return b.define(b.declare_like(x, bound), f"arith.{op} {names(operands)} : {x.type}")


def convert(b, x):
    if x.element not in SIGNLESS:
        return None
    element = b.rng.choice([e for e in SIGNLESS + ["f32", "f64"] if e != x.element])
    if element in FLOATS:
        op = "sitofp"
    else:
        op = "extsi" if SIGNLESS.index(element) > SIGNLESS.index(x.element) else "trunci"
    result = b.declare(element, x.shape, ANY_BITS, x.dynamic)
    return b.define(result, f"arith.{op} {x} : {x.type} to {result.type}")


def generic(b, x):
    loops = list(range(x.rank))
    read = b.rng.sample(loops, b.rng.randint(0, x.rank))
    written = b.rng.sample(loops, x.rank) if b.chance(0.3) else loops
    other = operand(b, x.element, [x.shape[d] for d in read])
    shape, reads_init = [x.shape[d] for d in written], b.chance(0.4)
    if reads_init:
        init = operand(b, x.element, shape)
    else:
        init = destination(b, x.element, shape, b.hide_some(shape))

    element = x.element
    first, second, old = (b.name(element) for _ in range(3))
    with b.region() as body:
        position = b.rng.choice([f"linalg.index {d}" for d in loops] or ["arith.constant 1"])
        position = b.scalar("index", f"{position} : index")
        is_odd = b.scalar("i1", f"arith.index_cast {position} : index to i1")
        value = b.scalar(element, f"arith.select {is_odd}, {first}, {second} : {element}")
        if element in SIGNLESS:
            step = b.scalar(element, f"arith.index_cast {position} : index to {element}")
            value = b.scalar(element, f"arith.addi {value}, {step} : {element}")
        if reads_init:
            is_late = b.scalar("i1", f"arith.cmpi sgt, {position}, {b.constant_index(1)} : index")
            value = b.scalar(element, f"arith.select {is_late}, {old}, {value} : {element}")
        b.emit(f"linalg.yield {value} : {element}")

    def dims(order):
        return names(f"d{d}" for d in order)

    maps = names(f"affine_map<({dims(loops)}) -> ({dims(m)})>" for m in (loops, read, written))
    iterators = names(['"parallel"'] * x.rank)
    header = [
        f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}",
        f"    ins({x}, {other} : {types([x, other])}) outs({init} : {init.type}) {{",
        f"^bb0({first}: {element}, {second}: {element}, {old}: {element}):",
    ]
    result = b.declare_like(init, max(x.bound, other.bound, init.bound))
    return b.define(result, "\n".join([*header, *body, f"}} -> {init.type}"]))


def transpose(b, x):
    return transpose_of(b, x, b.rng.sample(range(x.rank), x.rank)) if x.rank else None


def broadcast(b, x):
    at = b.rng.randint(0, x.rank)
    shape = (*x.shape[:at], b.extent(), *x.shape[at:])
    if not is_small_enough(shape):
        return None
    dynamic = (*x.dynamic[:at], b.chance(b.dynamic_share), *x.dynamic[at:])
    init = destination(b, x.element, shape, dynamic)
    return b.define(
        b.declare_like(init, x.bound),
        f"linalg.broadcast ins({x} : {x.type}) outs({init} : {init.type}) dimensions = [{at}]",
    )


def fill(b, x):
    init = destination(b, x.element, x.shape, x.dynamic)
    return b.define(
        b.declare_like(init, SMALL),
        f"linalg.fill ins({b.element_scalar(x.element)} : {x.element}) "
        f"outs({init} : {init.type}) -> {init.type}",
    )


def extract_slice(b, x):
    shape = [b.rng.randint(0 if b.chance(b.zero_share) else min(n, 1), n) for n in x.shape]
    return slice_of(b, x, shape, drop_ones=b.chance(0.3)) if x.rank else None


def pairing(rank, at):
    """The reassociation of `rank` groups in which only group `at` has two dimensions."""
    return [[d, d + 1] if d == at else [d + (d > at)] for d in range(rank)]


def expand_shape(b, x):
    if not 0 < x.rank < 5:
        return None
    at = b.rng.randrange(x.rank)
    factor = b.rng.choice([f for f in range(1, 9) if x.shape[at] % f == 0])
    shape = (*x.shape[:at], x.shape[at] // factor, factor, *x.shape[at + 1 :])
    pair = (False, False)
    if x.dynamic[at]:
        pair = b.rng.choice([(True, False), (False, True), (True, True)])
    result = b.declare(x.element, shape, x.bound, (*x.dynamic[:at], *pair, *x.dynamic[at + 1 :]))
    extents = [b.index(n) if result.dynamic[d] else n for d, n in enumerate(shape)]
    return b.define(
        result,
        f"tensor.expand_shape {x} {pairing(x.rank, at)} output_shape [{names(extents)}] "
        f": {x.type} into {result.type}",
    )


def collapse_shape(b, x):
    if x.rank < 2:
        return None
    groups = pairing(x.rank - 1, b.rng.randrange(x.rank - 1))
    shape = [math.prod(x.shape[d] for d in group) for group in groups]
    dynamic = [any(x.dynamic[d] for d in group) for group in groups]
    result = b.declare(x.element, shape, x.bound, dynamic)
    return b.define(result, f"tensor.collapse_shape {x} {groups} : {x.type} into {result.type}")


def cast(b, x):
    return b.cast(x, [b.chance(0.5) for _ in x.shape])
