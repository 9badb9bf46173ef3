"""A whole random program, with its inputs, from a seed."""

from dataclasses import dataclass

from builder import Builder
from chains import chain, update
from failing_ops import failing_op
from tensors import ANY_BITS, DTYPES, SMALL, names, random_array, types

ON_CUDA = 'tx.device = "cuda"'


@dataclass
class Program:
    text: str
    inputs: list
    result_count: int
    must_fail: bool

    @property
    def text_for_cpu(self):
        return self.text.replace(ON_CUDA, 'tx.device = "cpu"')


def choose_results(b):
    """The returned tensors, and for some of their positions the argument that they replace."""
    element, shape = b.rng.choice(list(DTYPES)), b.shape()
    bound = b.rng.choice([SMALL, ANY_BITS])
    states = [
        b.argument(element, random_array(b.rng, element, shape, bound), bound)
        for _ in range(b.rng.choice([0, 0, 1, 1, 2]))
    ]
    updated = [update(b, state) for state in states]
    b.rng.shuffle(updated)
    # The chain may start at an old value, which an update in place must then spare.
    start = b.rng.choice(b.visible) if states else b.leaf(element, shape)
    last = chain(b, start, b.rng.randint(2, 6))
    results = [(last, None)]
    results += [(b.rng.choice([last, *b.visible]), None) for _ in range(b.rng.randint(0, 2))]
    for state, new in zip(states, updated, strict=True):
        if b.chance(0.3):
            new = update(b, b.existing(element, shape))
        results.append((b.cast(new, state.dynamic), state))
    b.rng.shuffle(results)
    return results


def choose_attributes(b, strided_share, placed_share):
    attributes = ["tx.strided"] if b.chance(strided_share) else []
    if b.chance(placed_share):
        attributes.append(b.rng.choice(['tx.device = "cpu"', ON_CUDA]))
    return attributes


def with_attributes(text, attributes):
    return f"{text} {{{names(attributes)}}}" if attributes else text


def generate(seed):
    b = Builder(seed)
    results = choose_results(b)
    must_fail = b.chance(0.12)
    if must_fail:
        results.append((failing_op(b, b.rng.choice(b.visible)), None))

    shares = b.rng.choice([0, 0.5]), b.rng.choice([0, 0, 0.5])
    by_tensor = {argument.tensor: argument for argument in b.arguments if argument.tensor}
    for argument in by_tensor.values():
        argument.attributes = choose_attributes(b, *shares)
    result_types = []
    for position, (tensor, state) in enumerate(results):
        if state:
            by_tensor[state].attributes.append(f"tx.in_place = {position}")
        attributes = [] if state else choose_attributes(b, *shares)
        result_types.append(with_attributes(tensor.type, attributes))

    returned = [tensor for tensor, _ in results]
    b.emit(f"return {names(returned)} : {types(returned)}")
    parameters = ",".join(
        "\n    " + with_attributes(f"{a.name}: {a.type}", a.attributes) for a in b.arguments
    )
    header = f"func.func @main({parameters})\n    -> ({names(result_types)}) {{"
    lines = [*b.callees, header, *("  " + line for line in b.lines), "}", ""]
    return Program("\n".join(lines), [a.value for a in b.arguments], len(results), must_fail)
