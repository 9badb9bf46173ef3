"""Seeded matrices whose rank is easy to get wrong, and what f64 LAPACK says of them."""

import numpy as np

FAMILIES = ("low rank", "graded", "kahan", "hilbert", "repeated", "zeros", "scaled", "diagonal")
# The rounding errors of its sums all have one sign.
FAMILIES += ("constant",)


def draw(rng, shape, is_complex):
    return rng.normal(size=shape) + (1j * rng.normal(size=shape) if is_complex else 0)


def make(rng, family, rows, columns, is_complex, hermitian, eps):
    side = min(rows, columns)
    rank = rng.integers(0, side + 1)
    if family in ("low rank", "scaled"):
        left = draw(rng, (rows, rank), is_complex)
        right = left * rng.choice([-1, 1], rank) if hermitian else draw(rng, (columns, rank), False)
        return left @ right.conj().T * (rng.choice([1e-30, 1e30]) if family == "scaled" else 1)
    if family == "graded":
        left = np.linalg.qr(draw(rng, (rows, side), is_complex))[0]
        right = left if hermitian else np.linalg.qr(draw(rng, (columns, side), is_complex))[0]
        values = np.geomspace(1, eps ** rng.uniform(0.5, 1.5), side) * rng.choice([-1, 1], side)
        return (left * values) @ right.conj().T
    row, column = np.indices((rows, columns))
    if family == "kahan":
        angle = rng.uniform(0.3, 1.4)
        return np.sin(angle) ** column * ((row == column) - np.cos(angle) * (row > column))
    if family == "hilbert":
        return 1 / (row + column + rng.uniform(1, 3))
    if family == "diagonal":
        return (row == column) * eps ** rng.uniform(0, 1.5, (rows, 1))
    if family in ("zeros", "constant"):
        return np.full((rows, columns), rng.random() * (family == "constant"))
    picks, kept = rng.integers(0, max(rank, 1), rows), rng.random(rows) < 0.8
    matrix = draw(rng, (rows, columns), is_complex)
    if hermitian:
        return (matrix + matrix.conj().T)[picks][:, picks] * np.outer(kept, kept)
    return matrix[picks] * kept[:, None]


def make_batch(rng, count, rows, columns, dtype, hermitian):
    is_complex, eps, first = np.dtype(dtype).kind == "c", np.finfo(dtype).eps, rng.integers(9)
    families = [FAMILIES[(first + number) % len(FAMILIES)] for number in range(count)]
    if count < 4:
        families = rng.choice(["low rank", "graded", "scaled", "constant"], count)
    matrices = [make(rng, one, rows, columns, is_complex, hermitian, eps) for one in families]
    return np.array(matrices).astype(dtype)


def find_spectra(matrices, hermitian):
    wide = matrices.astype(np.result_type(matrices, np.float64))
    if hermitian:
        return -np.sort(-abs(np.linalg.eigvalsh(wide)))
    return np.linalg.svd(wide, compute_uv=False)


def measure_errors(ranks, spectra, rtol, eps):
    """How far from the threshold each miscounted value lies, in roundings of the largest."""
    top = spectra[:, :1]
    is_counted = np.arange(spectra.shape[1]) < ranks[:, None]
    is_wrong = is_counted != (spectra > rtol * top)
    with np.errstate(all="ignore"):
        distances = np.nan_to_num(abs(spectra - rtol * top) / (eps * top), nan=np.inf)
    return np.where(is_wrong, distances, 0).max(1)
