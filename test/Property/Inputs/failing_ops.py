"""Ops that verify, but fail at run time. Each takes a tensor with elements, of rank 1 or more."""

from tensors import ANY_BITS, SMALL, names, random_array, replaced, types
from tx_ops import set_value_of


def hidden_shape(b, element, shape):
    """An argument whose type tells the verifier nothing."""
    return b.argument(
        element, random_array(b.rng, element, shape, SMALL), SMALL, [True] * len(shape)
    )


def mismatched_concat(b, x):
    if x.rank == 1:
        return wrong_split(b, x)
    other = hidden_shape(
        b, x.element, replaced(replaced(x.shape, 0, b.extent()), 1, x.shape[1] + 1)
    )
    result = b.declare(x.element, x.shape, ANY_BITS, [True] * x.rank)
    return b.define(
        result, f"tx.concat axis(0) {x}, {other} : ({types([x, other])}) -> {result.type}"
    )


def wrong_split(b, x):
    sizes = b.rng.choice([(x.shape[0], 1), (x.shape[0] + 1, -1)])
    parts = [b.declare(x.element, x.shape, ANY_BITS, [True] * x.rank) for _ in sizes]
    b.emit(
        f"{parts[0]}, {parts[1]} = tx.split axis(0) {x} "
        f"sizes [{names(map(b.index, sizes))}] : ({x.type}) -> ({types(parts)})"
    )
    return b.rng.choice(parts)


def subscript_out_of_range(b, x):
    index = b.index(b.rng.choice([x.shape[0], -x.shape[0] - 1]))
    return set_value_of(b, b.leaf(x.element, ()), x, index)


def zero_step(b, x):
    return set_value_of(b, b.leaf(x.element, ()), x, f"::{b.index(0)}")


def unbroadcastable_value(b, x):
    return set_value_of(b, hidden_shape(b, x.element, (x.shape[-1] + 1,)), x, "...")


def scatter_out_of_range(b, x):
    shape = replaced(x.shape, 0, b.rng.choice([1, 3, b.long_extent()]))
    indices = b.array_of("i64", shape, range(x.shape[0]))
    indices.flat[b.rng.randrange(indices.size)] = b.rng.choice([x.shape[0], -x.shape[0] - 1, 2**32])
    operands = [x, b.holding("i64", indices), b.leaf(x.element, ())]
    return b.define(
        b.declare_like(x, ANY_BITS),
        f"tx.put_along_axis axis(0) {x}, {operands[1]}, {operands[2]} "
        f": ({types(operands)}) -> {x.type}",
    )


def failing_op(b, x):
    if x.rank == 0 or x.size == 0:
        x = b.leaf(x.element, (3, 2))
    ops = [
        mismatched_concat,
        wrong_split,
        subscript_out_of_range,
        zero_step,
        unbroadcastable_value,
        scatter_out_of_range,
    ]
    return b.rng.choice(ops)(b, x)
