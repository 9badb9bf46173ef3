"""Random calls. Each starts out valid, and some are then given one flaw."""

import itertools
import math

import numpy as np
from cases import Concat, MatrixRank, PutAlongAxis, SetValue, Split
from elements import DTYPES, FLOATS, INTEGERS, SOLVABLE, fill, random_bits
from specification import specified, updates_by_slot

FLAWED_SHARE = 0.25
REDUCTIONS = ("assign", "add", "mul", "mean", "amin", "amax")
FAR = (2**31 - 1, 2**31, 2**40, 2**63 - 1)


def generate(rng):
    makers = (_concat, _split, _set_value, _put_along_axis, _matrix_rank)
    (make,) = rng.choices(makers, weights=(3, 2, 6, 6, 3))
    return make(rng)


def _flaw(rng, *flaws):
    return rng.choice(flaws) if rng.random() < FLAWED_SHARE else None


def _extent(rng):
    return 0 if rng.random() < 0.07 else rng.choice((1, 1, 2, 2, 3, 3, 4, 5))


def _shape(rng, rank):
    shape = [_extent(rng) for _ in range(rank)]
    if 0 < rank <= 2 and rng.random() < 0.2:  # Long enough for a vector loop and its tail.
        shape[rng.randrange(rank)] = rng.randint(8, 70)
    return shape


def _element(rng, unlike=None):
    return rng.choice([name for name in DTYPES if name != unlike])


def _axis(rng, rank, flaw):
    if flaw == "axis" or rank == 0:
        return rng.choice((rank, -rank - 1))
    return rng.randrange(-rank, rank)


def _misshapen(rng, shape):
    shape = list(shape) or [1]
    dimension = rng.randrange(len(shape))
    shape[dimension] = rng.choice((0, abs(shape[dimension] - 1), *[shape[dimension] + 1] * 2))
    return shape


def _reranked(rng, shape):
    return shape[1:] if shape and rng.random() < 0.5 else [rng.choice((1, 2)), *shape]


def _broadcastable(rng, shape):
    if rng.random() < 0.4:
        return list(shape)
    kept = shape[rng.choice((0, rng.randint(0, len(shape)))) :]
    return [1 if rng.random() < 0.35 else extent for extent in kept]


def _concat(rng):
    flaw = _flaw(rng, "axis", "element", "rank", "scalar", "extent", "extent", "extent")
    rank = 0 if flaw == "scalar" else rng.randint(1, 4)
    axis, common = _axis(rng, rank, flaw), _shape(rng, rank)
    count = rng.choice((1, 2, 2, 2, 3, 3, 4, 9))
    shapes = [
        [_extent(rng) if d == axis % rank else extent for d, extent in enumerate(common)]
        for _ in range(count)
    ]
    elements, odd = [_element(rng)] * count, rng.randrange(count)
    if flaw == "element":
        elements[odd] = _element(rng, unlike=elements[0])
    elif flaw == "rank":
        shapes[odd] = _reranked(rng, shapes[odd])
    elif flaw == "extent":
        shapes[odd] = _misshapen(rng, shapes[odd])
    return Concat([random_bits(rng, *pair) for pair in zip(shapes, elements, strict=True)], axis)


def _split(rng):
    flaw = _flaw(rng, "axis", "scalar", "sum", "sum", "negative")
    rank = 0 if flaw == "scalar" else rng.randint(1, 4)
    axis, shape = _axis(rng, rank, flaw), _shape(rng, rank)
    sizes = [_extent(rng) for _ in range(rng.randint(1, 4))]
    if rank:
        shape[axis % rank] = sum(sizes)
    if flaw == "sum":
        sizes = _misshapen(rng, sizes)
    elif flaw == "negative":
        debt = rng.choice((1, 2))
        last = sizes.pop()
        if sizes and rng.random() < 0.5:
            sizes[0] += last + debt  # The sum is right.
        sizes.insert(rng.randint(0, len(sizes)), -debt)
    return Split(random_bits(rng, shape, _element(rng)), sizes, axis)


def _slice(rng, extent):
    def bound():
        if rng.random() < 0.05:
            return rng.choice((1, -1)) * rng.choice(FAR)
        return rng.randint(-extent - 2, extent + 2) if rng.random() < 0.6 else None

    step = rng.choice((None, None, None, 1, 2, 3, -1, -1, -2, -3, extent + 1))
    if rng.random() < 0.02:
        step = rng.choice((1, -1)) * rng.choice(FAR)
    # Most random bounds select nothing, so an empty slice is drawn again.
    for _ in range(3):
        entry = slice(bound(), bound(), step)
        if range(extent)[entry]:
            break
    return entry


def _subscript_entry(rng, extent):
    return rng.randrange(-extent, extent) if extent and rng.random() < 0.3 else _slice(rng, extent)


def _set_value(rng):
    flaw = _flaw(rng, "index", "index", "step", "surplus", "ellipses", "element", *["value"] * 4)
    shape = _shape(rng, rng.choice((0, 1, 1, 2, 2, 2, 3, 3, 4, 5)))
    rank, element = len(shape), _element(rng)
    named = max(rng.randint(0, rank), rng.randint(0, rank))
    cut = rng.randint(0, named) if rng.random() < 0.3 else None
    extents = shape[:named] if cut is None else [*shape[:cut], ..., *shape[rank - named + cut :]]
    for _ in range(rng.choice((0, 0, 0, 1, 2))):
        extents.insert(rng.randint(0, len(extents)), None)
    extents = extents or [...]
    subscript = [n if n in (None, ...) else _subscript_entry(rng, n) for n in extents]

    x = random_bits(rng, shape, element)
    value_shape = _broadcastable(rng, np.shape(x[tuple(subscript)]))
    value_shape = [1] * rng.choice((0, 0, 0, 0, 1, 2)) + value_shape
    places = [place for place, extent in enumerate(extents) if isinstance(extent, int)]
    if flaw == "index" and places:
        place = rng.choice(places)
        subscript[place] = rng.choice((extents[place], -extents[place] - 1, rng.choice(FAR)))
        value_shape = []
    elif flaw == "step" and places:
        subscript[rng.choice(places)] = slice(None, None, 0)
        value_shape = []
    elif flaw == "surplus":
        subscript += [slice(None)] * (rank - named + 1)
    elif flaw == "ellipses":
        subscript = [..., *subscript, ...]
    elif flaw == "element":
        element = _element(rng, unlike=element)
    elif flaw == "value":
        value_shape = rng.choice((_misshapen(rng, value_shape), [2, *value_shape]))
    return SetValue(x, random_bits(rng, value_shape, element), tuple(subscript))


def _operand(rng, shape, element, reduction, in_order):
    """Data whose reduction is the same in every order and precision that TensorX may choose."""
    if reduction == "assign" or element not in INTEGERS + FLOATS:
        return random_bits(rng, shape, element)
    if element in INTEGERS:
        if rng.random() < 0.4:
            return random_bits(rng, shape, element)
        return fill(shape, element, lambda: rng.randint(0 if element == "ui8" else -9, 9))
    special_share = rng.choice((0, 0, 0, 0.15))

    def draw():
        if rng.random() < special_share:
            return rng.choice((math.nan, math.inf, -math.inf, -0.0))
        if reduction in ("amin", "amax") or (in_order and element in ("f32", "f64")):
            return rng.gauss(0, 3)
        return rng.choice((-2, -1, 0.5, 1, 2)) if reduction == "mul" else rng.randint(-8, 8) / 2

    return fill(shape, element, draw)


def _indices(rng, shape, extent, flaw):
    element = rng.choice(("i32", "i64"))
    lowest = rng.choice((0, -extent))
    indices = fill(shape, element, lambda: rng.randrange(lowest, extent) if extent else 0)
    if flaw == "index" and indices.size:
        limits = np.iinfo(indices.dtype)
        stray = rng.choice((extent, extent, -extent - 1, -extent - 1, limits.min, limits.max))
        indices.flat[rng.randrange(indices.size)] = stray
    return indices.astype(rng.choice((np.int16, np.float32))) if flaw == "index type" else indices


def _put_along_axis(rng):
    flaws = ("axis", "rank", "element", "reduction", "index type", "values rank")
    flaw = _flaw(rng, *flaws, *["index"] * 4, *["indices", "values"] * 2)
    reduction = rng.choice(("assign", *REDUCTIONS))
    any_element = reduction == "assign" or flaw == "reduction"
    element = _element(rng) if any_element else rng.choice(INTEGERS + FLOATS + ("f32", "f64"))
    # A complex sum is valid, and Paddle has none to compare it with.
    reduction = "mul" if reduction == "add" and element.startswith("complex") else reduction
    shape = _shape(rng, rng.choice((0, *[1, 2, 2, 3] * 3, 4)))
    broadcast, deterministic = rng.random() < 0.5, rng.random() < 0.35
    full = list(shape) or [1]
    axis = _axis(rng, len(full), flaw)
    along = axis % len(full)
    extent = full[along]
    full[along] = _extent(rng) + rng.choice((0, 0, 0, 4)) if extent else rng.choice((0, 0, 1))
    if reduction == "mean" and element in ("i8", "ui8") and len(full) == 1 and extent in (1, 2):
        full[along] = rng.choice((full[along], 255, 256, 600))  # Counts that outgrow the type.

    if broadcast:
        indices_shape = [n if d == along or rng.random() < 0.7 else 1 for d, n in enumerate(full)]
        values_shape = _broadcastable(rng, full)
    else:
        indices_shape = [rng.choice((n, rng.randint(min(n, 1), n))) for n in full]
        values_shape = [n + rng.choice((0, 0, 1, 2)) for n in indices_shape]
        values_shape = [] if rng.random() < 0.15 else values_shape
    if not shape and rng.random() < 0.6:
        indices_shape = values_shape = []
    if flaw == "rank":
        indices_shape = _reranked(rng, indices_shape)
    elif flaw == "indices":
        indices_shape = _misshapen(rng, indices_shape)
        values_shape = rng.choice(([], indices_shape))
    elif flaw == "values":
        values_shape = _misshapen(rng, values_shape)
    elif flaw == "values rank":
        values_shape = _reranked(rng, values_shape)

    values_element = _element(rng, unlike=element) if flaw == "element" else element
    case = PutAlongAxis(
        x=_operand(rng, shape, element, reduction, deterministic),
        indices=_indices(rng, indices_shape, extent, flaw),
        values=_operand(rng, values_shape, values_element, reduction, deterministic),
        axis=axis,
        reduce=reduction,
        include_self=rng.random() < 0.6,
        broadcast=broadcast,
        deterministic=deterministic,
    )
    if rng.random() < 0.6 and specified(case).accepted:
        case.unique_indices = all(len(terms) == 1 for terms in updates_by_slot(case).values())
    return case


def _unitary(rng, size, is_complex):
    def draw():
        return complex(rng.gauss(0, 1), rng.gauss(0, 1) if is_complex else 0)

    return np.linalg.qr(fill((size, size), "complex<f64>", draw)).Q


def _matrix(rng, rows, columns, is_complex, hermitian, threshold_can_be_zero):
    """No singular value is so near a threshold that rounding decides the rank.

    Thresholds are 0, tiny or powers of two. Only diagonal matrices, which solvers get exactly
    right, have a singular value equal to one.
    """
    diagonal = rng.random() < 0.3
    spectrum = (0, 0, 0.25, 0.5, 1, 2, 4) if diagonal else (0.013, 0.37, 1.3, 6.7)
    matrix = np.zeros((rows, columns), np.complex128)
    for k in range(min(rows, columns)):
        matrix[k, k] = rng.choice(spectrum) * rng.choice((1, -1))
    if diagonal:
        return matrix
    if rng.random() < 0.5 and not threshold_can_be_zero:
        inner = rng.randint(0, min(rows, columns) // 2)
        for k in range(inner, min(rows, columns)):
            matrix[k, k] = 0
    left = _unitary(rng, rows, is_complex)
    right = left if hermitian and rows == columns else _unitary(rng, columns, is_complex)
    return left @ matrix @ right.conj().T


def _tolerances(rng, batch, flaw):
    names = rng.choice(((), (), ("tol",), ("tol",), ("atol",), ("rtol",), ("atol", "rtol")))
    if flaw == "exclusive":
        names = ("tol", rng.choice(("atol", "rtol")))
    wider = [rng.choice((1, 3)) if extent == 1 else extent for extent in batch]
    wider = [2, *wider] if rng.random() < 0.15 else wider
    tolerances = {}
    for name in names:
        shape = [] if rng.random() < 0.4 else _broadcastable(rng, wider)
        tolerances[name] = fill(
            _misshapen(rng, wider) if flaw == "tolerance" else shape,
            rng.choice(("f32", "f64")),
            lambda: rng.choice((0, -1, 2**-10, 2**-10, 0.125, 0.25, 0.5, 0.5, 1, 2)),
        )
    return tolerances


def _matrix_rank(rng):
    flaw = _flaw(rng, "rank", "element", "exclusive", "oblong", *["tolerance", "non-finite"] * 2)
    element, hermitian = rng.choice(SOLVABLE), flaw == "oblong" or rng.random() < 0.35
    batch = [min(_extent(rng), 3) for _ in range(rng.choice((0, 0, 1, 1, 2)))]
    rows, columns = _shape(rng, 2)
    if hermitian:
        columns = rows + (flaw == "oblong")
    tolerances = _tolerances(rng, batch, flaw)
    threshold_can_be_zero = any((t <= 0).any() for t in tolerances.values())

    is_complex = element.startswith("complex")
    x = np.zeros((*batch, rows, columns), np.complex128)
    if x.size:
        for position in itertools.product(*map(range, batch)):
            x[position] = _matrix(rng, rows, columns, is_complex, hermitian, threshold_can_be_zero)
    x = (x if is_complex else x.real).astype(DTYPES[element])
    if not tolerances and rng.random() < 0.3:
        x *= 2.0 ** (rng.choice((1, -1)) * (np.finfo(x.dtype).maxexp * 3 // 4))
    if hermitian and rng.random() < 0.5:
        x[(..., *np.triu_indices(rows, 1, columns))] = rng.choice((0, 7, math.nan))

    if flaw == "non-finite" and x.size:
        x.flat[rng.randrange(x.size)] = rng.choice((math.nan, math.inf, -math.inf))
    elif flaw == "rank":
        x = np.ones(x.shape[: rng.randint(0, 1)], x.dtype)
    elif flaw == "element":
        x = np.ones(x.shape, DTYPES[rng.choice(("i32", "i64", "f16", "bf16"))])
    return MatrixRank(x, tolerances, hermitian)
