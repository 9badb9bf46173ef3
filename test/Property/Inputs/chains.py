"""Sequences of ops, and the calls, loops and branches that nest them."""

import re

import indexing_ops
import tx_ops
import upstream_ops
from failing_ops import failing_op
from operands import is_small_enough, operand, slice_of
from tensors import ANY_BITS, names, replaced, types

MAX_DEPTH = 2
UPDATES = [tx_ops.set_value] * 3 + [tx_ops.put_along_axis] * 3 + [upstream_ops.arithmetic]
UPDATES += [indexing_ops.set_value] * 3
OP_WEIGHTS = {
    tx_ops.concat: 6,
    tx_ops.split: 5,
    tx_ops.set_value: 7,
    tx_ops.store_into_larger: 2,
    tx_ops.overwrite_empty: 2,
    tx_ops.put_along_axis: 8,
    tx_ops.matrix_rank: 8,
    indexing_ops.get_value: 7,
    indexing_ops.set_value: 7,
    indexing_ops.take_along_axis: 4,
    indexing_ops.slice_at_read_offset: 3,
    upstream_ops.arithmetic: 4,
    upstream_ops.select: 1,
    upstream_ops.convert: 1,
    upstream_ops.generic: 3,
    upstream_ops.transpose: 2,
    upstream_ops.broadcast: 1,
    upstream_ops.fill: 1,
    upstream_ops.extract_slice: 2,
    upstream_ops.expand_shape: 2,
    upstream_ops.collapse_shape: 2,
    upstream_ops.cast: 2,
}


def step(b, x, depth):
    if depth < MAX_DEPTH and b.chance(0.2):
        return b.rng.choice([call, loop, loop, growing_loop, branch, branch])(b, x, depth + 1)
    while True:
        [op] = b.rng.choices(list(OP_WEIGHTS), OP_WEIGHTS.values())
        if result := op(b, x):
            return result


def chain(b, x, length, depth=0):
    for _ in range(length):
        x = step(b, b.rng.choice(b.visible) if b.chance(0.15) else x, depth)
    return x


def update(b, x, depth=0):
    """A tensor of the shape and type of `x`."""
    result = x
    for _ in range(b.rng.choice([0, 1, 1, 1, 2])):
        if b.chance(0.3):
            result = step(b, result, depth)
        else:
            result = b.rng.choice(UPDATES)(b, result) or result
        if (result.element, result.shape) != (x.element, x.shape):
            result = fold_back(b, result, x)
    return b.cast(result, x.dynamic)


def fold_back(b, value, x):
    """Writes a corner of `value` into `x`, so that the work on it stays live."""
    if (value.element, value.rank) != (x.element, x.rank):
        return operand(b, x.element, x.shape)
    shape = list(map(min, value.shape, x.shape))
    return tx_ops.set_value_of(b, slice_of(b, value, shape), x, names(f":{n}" for n in shape))


def call(b, x, depth):
    defined_outside = set(b.type_of)
    with b.region() as body:
        result = chain(b, x, b.rng.randint(1, 2), depth)
        b.emit(f"return {result} : {result.type}")
    defined_outside |= {argument.name for argument in b.arguments}
    used = dict.fromkeys(re.findall(r"%v\d+", "\n".join(body)))
    captured = [name for name in used if name in defined_outside]
    symbol = f"@callee{len(b.callees)}"
    parameters = names(f"{name}: {b.type_of[name]}" for name in captured)
    header = f"func.func private {symbol}({parameters}) -> {result.type} {{"
    b.callees.append("\n".join([header, *body, "}"]))
    signature = f"({names(b.type_of[name] for name in captured)}) -> {result.type}"
    for _ in range(b.rng.choice([1, 1, 2])):
        returned = b.declare_like(result, result.bound)
        b.define(returned, f"func.call {symbol}({names(captured)}) : {signature}")
    return returned


def emit_loop(b, counter, trips, carried, inits, body, results):
    bounds = f"{b.constant_index(0)} to {b.index(trips)} step {b.constant_index(1)}"
    pairs = names(f"{arg} = {init}" for arg, init in zip(carried, inits, strict=True))
    b.emit(
        f"{names(results)} = scf.for {counter} = {bounds} "
        f"iter_args({pairs}) -> ({types(results)}) {{"
    )
    b.lines += [*body, "}"]
    b.visible += results
    return b.rng.choice(results)


def loop(b, x, depth):
    inits = [x, upstream_ops.peer(b, x)] if b.chance(0.4) else [x]
    counter, trips = b.name("index"), b.rng.choice([0, 1, 2, 3, 3])
    carried = [b.declare_like(t, ANY_BITS) for t in inits]
    with b.region() as body:
        b.visible += carried
        b.counters.append((counter, trips))
        yielded = [update(b, t, depth) for t in carried]
        if len(carried) > 1 and b.chance(0.5):
            yielded[1] = yielded[0] if b.chance(0.5) else upstream_ops.peer(b, carried[1])
        b.rng.shuffle(yielded)
        b.emit(f"scf.yield {names(yielded)} : {types(yielded)}")
    results = [b.declare_like(t, ANY_BITS) for t in inits]
    return emit_loop(b, counter, trips, carried, inits, body, results)


def growing_loop(b, x, depth):
    if x.rank == 0 or not is_small_enough((4, *x.shape)):
        return loop(b, x, depth)
    axis, growth = b.rng.randrange(x.rank), b.extent()
    counter, trips = b.name("index"), b.rng.choice([0, 1, 2, 3, 3])
    init = b.cast(x, replaced(x.dynamic, axis, True))
    # Their extent differs in each trip, so no other op may see them.
    carried, grown = b.declare_like(init, ANY_BITS), b.declare_like(init, ANY_BITS)
    with b.region() as body:
        b.counters.append((counter, trips))
        piece = update(b, operand(b, x.element, replaced(x.shape, axis, growth)), depth)
        inputs = b.rng.sample([carried, piece], 2)
        b.emit(
            f"{grown} = tx.concat axis({axis}) {names(inputs)} : ({types(inputs)}) -> {grown.type}"
        )
        if b.chance(0.4):
            grown = tx_ops.set_value_of(b, b.leaf(x.element, ()), grown, "..., ::-3")
        b.emit(f"scf.yield {grown} : {grown.type}")
    shape = replaced(x.shape, axis, x.shape[axis] + trips * growth)
    result = b.declare(x.element, shape, ANY_BITS, init.dynamic)
    return emit_loop(b, counter, trips, [carried], [init], body, [result])


def branch(b, x, depth):
    if b.chance(0.3):
        return uneven_branch(b, x, depth)
    if b.counters:
        counter, _ = b.rng.choice(b.counters)
        condition = b.scalar("i1", f"arith.index_cast {counter} : index to i1")
    else:
        condition = b.element_scalar("i1")
    bodies, bound = [], 0
    for _ in range(2):
        with b.region() as body:
            yielded = update(b, x, depth)
            b.emit(f"scf.yield {yielded} : {yielded.type}")
        bodies.append(body)
        bound = max(bound, yielded.bound)
    return emit_branch(b, condition, bodies, b.declare_like(x, bound))


def uneven_branch(b, x, depth):
    """The side that is not taken has another shape, and may hold an op that would fail."""
    hidden = [True] * x.rank
    with b.region() as taken:
        yielded = b.cast(tx_ops.concat(b, update(b, x, depth)) or x, hidden)
        b.emit(f"scf.yield {yielded} : {yielded.type}")
    with b.region() as skipped:
        other = b.cast(failing_op(b, x) if x.rank and x.size and b.chance(0.5) else x, hidden)
        b.emit(f"scf.yield {other} : {other.type}")
    is_then = b.chance(0.5)
    bodies = [taken, skipped] if is_then else [skipped, taken]
    result = b.declare_like(yielded, yielded.bound)
    return emit_branch(b, b.scalar_argument("i1", int(is_then)), bodies, result)


def emit_branch(b, condition, bodies, result):
    lines = [f"scf.if {condition} -> {result.type} {{", *bodies[0], "} else {", *bodies[1], "}"]
    return b.define(result, "\n".join(lines))
