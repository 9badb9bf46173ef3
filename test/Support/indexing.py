"""What subscripts with index tensors mean, in NumPy, and their text."""

import numpy as np
from harness import tensor_type
from schedules import put
from subscripts import count_named


def is_indices(entry):
    return isinstance(entry, np.ndarray) and entry.dtype != bool


def find_slots(shape, key, out_of_range="error"):
    """The flat position of each selected element, or -1 where it is skipped."""
    slots = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    key, dim = list(key), 0
    for position, entry in enumerate(key):
        if is_indices(entry) and out_of_range != "error" and dim < len(shape):
            extent = shape[dim]
            if out_of_range == "clamp":
                key[position] = np.asarray(np.clip(entry.astype(int), 0, max(extent - 1, 0)))
            else:
                widths = [(0, int(other == dim)) for other in range(len(shape))]
                slots = np.pad(slots, widths, constant_values=-1)
                key[position] = np.where((entry >= 0) & (entry < extent), entry.astype(int), extent)
        named = len(shape) - sum(map(count_named, key))
        dim += max(named, 0) if entry is Ellipsis else count_named(entry)
    return np.asarray(slots[tuple(key)])


def get(x, key, out_of_range="error"):
    padded = np.concatenate([x.ravel(), np.zeros(1, x.dtype)])
    return padded[find_slots(x.shape, key, out_of_range).ravel()].reshape(
        find_slots(x.shape, key, out_of_range).shape
    )


def update(x, key, value, reduce="assign", include_self=True, out_of_range="error"):
    slots = find_slots(x.shape, key, out_of_range)
    while value.ndim > slots.ndim and len(value) == 1:
        value = value.reshape(value.shape[1:])
    values, is_hit = np.broadcast_to(value, slots.shape), slots >= 0
    if not is_hit.any():
        return x.copy()
    return put(x.ravel(), slots[is_hit], values[is_hit], 0, reduce, include_self).reshape(x.shape)


def spell(key, first):
    """The subscript for a Batch, whose inputs from `first` on are the arrays, and those."""
    texts, arrays = [], []
    for entry in key:
        if isinstance(entry, np.ndarray):
            number = first + len(arrays)
            texts.append(f"at({{{number}}} : {{t{number}}})")
            arrays.append(entry)
        elif isinstance(entry, slice):
            parts = entry.start, entry.stop, entry.step
            texts.append(":".join("" if part is None else str(part) for part in parts))
        else:
            texts.append({None: "newaxis", Ellipsis: "..."}.get(entry, str(entry)))
    return ", ".join(texts), arrays


def add_get(batch, x, key, dynamic, out_of_range="error"):
    text, arrays = spell(key, 1)
    op = (
        f'tx.get_value {{0}}[{text}] {{{{out_of_range = "{out_of_range}"}}}} : {{t0}} -> {{result}}'
    )
    batch.add(op, [x, *arrays], get(x, key, out_of_range), dynamic)


def add_update(batch, x, key, value, dynamic, reduce="assign", flag="", out_of_range="error"):
    text, arrays = spell(key, 2)
    marks = ", ".join(filter(None, [flag, f'out_of_range = "{out_of_range}"']))
    op = f"tx.set_value reduce({reduce}) {{0}} into {{1}}[{text}] {{{{{marks}}}}}"
    op += " : {t0} into {t1}"
    expected = update(x, key, value, reduce, "include_self" not in flag, out_of_range)
    assert tensor_type(expected) == tensor_type(x)
    batch.add(op, [value, x, *arrays], expected, dynamic)
