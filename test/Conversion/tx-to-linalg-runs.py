# REQUIRES: numpy
# RUN: %python %s
"""Stock mlir-opt and mlir-runner give NumPy's answers on the output of --convert-tx-to-linalg."""

import cases
import indexing
import numpy as np
import stock
from harness import DTYPES, Batch, random_bits

rng = np.random.default_rng(6)
CONCAT = "tx.concat axis(-1) {all} : {signature}"
RANK = "tx.matrix_rank {0} %s : {signature}"


def set_value(subscript):
    return f"tx.set_value {{0}} into {{1}}[{subscript}] : {{t0}} into {{t1}}"


def put(axis, reduce="assign", flags=""):
    return (
        f"tx.put_along_axis axis({axis}) reduce({reduce}) {{all}} {{{{{flags}}}}} : {{signature}}"
    )


def add_moves(batch, dynamic):
    subscripts = list(cases.SUBSCRIPTS.items())
    for number, name in enumerate(DTYPES):
        parts = [random_bits(rng, (2, width), name) for width in (0, 3, 1, 0)]
        batch.add(CONCAT, parts, np.concatenate(parts, 1), dynamic)
        text, key = subscripts[number % len(subscripts)]
        dest = random_bits(rng, (2, 5, 4, 32), name)
        shape, expected = dest[key].shape, dest.copy()
        value = random_bits(rng, [shape, (1, *shape[:-1], 1), ()][number % 3], name)
        expected[key] = value
        batch.add(set_value(text), [value, dest], expected, dynamic)
    parts = [random_bits(rng, (width % 3,), "i16") for width in range(40)]
    batch.add(CONCAT, parts, np.concatenate(parts), dynamic)


def add_scatters(batch, dynamic):
    kinds = [("assign", "i1"), ("assign", "complex<f32>"), ("add", "f16"), ("mul", "i8")]
    kinds += [("mean", "ui8"), ("mean", "i32"), ("mean", "bf16"), ("amin", "ui8"), ("amax", "f64")]
    kinds += [("add", "complex<f32>"), ("amax", "ui64"), ("mean", "ui16")]
    for number, (reduce, name) in enumerate(kinds):
        include_self = (number + dynamic) % 2 == 0
        dest, values = (cases.exact_numbers(rng, s, name, reduce) for s in [(5, 3), (6, 3)])
        indices = rng.integers(-5, 5, (6, 3 if number % 3 else 1), np.int32)
        op = put(0, reduce, f"include_self = {str(include_self).lower()}")
        expected = cases.put(dest, indices, values, 0, reduce, include_self)
        batch.add(op, [dest, indices, values], expected, dynamic)
    for name in ("f16", "bf16"):
        ones, slots = np.ones(4096, DTYPES[name]), np.full(4096, 200, np.uint8)
        expected = np.where(np.arange(201) == 200, 4096, 1).astype(ones.dtype)
        batch.add(put(0, "add"), [ones[:201], slots, ones], expected, dynamic)
    scalars = [np.array(1.0), np.array([0, -1]), np.array(4.0)]
    batch.add(put(0, "mean"), scalars, np.array(3.0), dynamic)
    corner = [np.zeros((2, 2), int), np.array([[1]]), np.array([[7, 8], [9, 9]])]
    batch.add(put(1, flags="broadcast = false"), corner, np.array([[0, 7], [0, 0]]), dynamic)


def add_indexing(batch, dynamic):
    rows, mask = np.array([[-1], [3], [1]]), rng.random((4, 3)) < 0.5
    keys = [(rows, 1, np.uint8([0, 4])), (mask, np.s_[::-2]), (1, None, np.s_[2:0:-1])]
    for key, name, mode in zip(
        keys * 2, ["ui8", "complex<f32>", "f16"] * 2, ["error"] * 3 + ["skip", "clamp"]
    ):
        x = cases.exact_numbers(rng, (4, 3, 5), name, "add")
        indexing.add_get(batch, x, key, dynamic, mode)
        for shape, reduce in [(x[key].shape, "add"), ((), "assign")]:
            value = cases.exact_numbers(rng, shape, name, "add")
            indexing.add_update(batch, x, key, value, dynamic, reduce, out_of_range=mode)
    x, op = random_bits(rng, (3, 4), "f32"), "tx.take_along_axis axis(1) {all} : {signature}"
    batch.add(op, [x, rows], np.take_along_axis(x, rows, 1), dynamic)


def add_ranks(batch, dynamic):
    kinds = [("f32", 9, 6, 1e37), ("f64", 6, 9, 1e-300), ("f64", 8, 8, 1e307)]
    kinds += [("complex<f32>", 8, 8, 1), ("complex<f64>", 9, 7, 1)]
    for name, rows, columns, scale in kinds:
        ranks = np.array([0, 1, 4, min(rows, columns)])
        matrices = cases.matrices_of_rank(rng, ranks, rows, columns, name, rows == columns)
        flags = "{{hermitian}}" if rows == columns else ""
        batch.add(RANK % flags, [matrices * scale], ranks, dynamic)
    batch.add(RANK % "", [np.eye(3) * 5e-324], np.array(3), dynamic)
    diagonal = np.diag([8, 4, 0.5, 1e-9]).astype(np.float32)
    tol = np.array([-1, 0, 0.5 - 1e-12, 0.4999, 8, np.nan])
    batch.add(RANK % "tol({1})", [diagonal, tol], np.array([4, 4, 2, 3, 0, 0]), dynamic)
    batch.add(RANK % "atol({1})", [diagonal, np.array([0, 1e-12])], np.array([3, 4]), dynamic)
    both = [np.stack([diagonal, diagonal * 4]), np.array([[0.0], [3.0]]), np.array([0.5, 0.01])]
    batch.add(RANK % "atol({1}) rtol({2})", both, np.array([[1, 3], [1, 2]]), dynamic)


def add_empty_cases(batch, dynamic):
    full, none = np.ones((2, 3)), np.ones((0, 3))
    batch.add(CONCAT, [none, none], np.ones((0, 6)), dynamic)
    batch.add(set_value("2:, ::-1"), [none, full], full, dynamic)
    batch.add(set_value("::-1"), [np.array(2.0), none], none, dynamic)
    batch.add(put(0), [full, np.ones((1, 0), int), np.ones((7, 7, 7))], full, dynamic)
    batch.add(put(1, "mean"), [none, np.array([[9]]), np.array(2.0)], none, dynamic)
    for shape in [(0, 3), (2, 0, 3), (0, 3, 3)]:
        batch.add(RANK % "{{hermitian}}", [np.ones(shape)], np.zeros(shape[:-2], int), dynamic)


for dynamic in (False, True):
    batch = Batch()
    for add in (add_moves, add_scatters, add_indexing, add_ranks, add_empty_cases):
        add(batch, dynamic)
    stock.check(batch)

# Run-time numbers, which inlining then shows to upstream's folders and verifiers.
BOUNDS = """
func.func private @f(%v: tensor<?xi64>, %x: tensor<?xi64>, %a: index, %b: index, %c: index)
    -> tensor<?xi64> {
  %r = tx.set_value %v into %x[%a:%b:%c] : tensor<?xi64> into tensor<?xi64>
  %n = arith.maxsi %a, %b : index
  %ten = arith.constant 10 : index
  %rest = arith.subi %ten, %n : index
  %p:2 = tx.split axis(0) %r sizes [%n, %rest] : (tensor<?xi64>) -> (tensor<?xi64>, tensor<?xi64>)
  %s = tx.concat axis(0) %p#1, %p#0 : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
  return %s : tensor<?xi64>
}
"""
batch = Batch()
slices = [(10, 10, 1), (0, -20, -1), (3, 0, -(2**63)), (0, 9, 2**63 - 1), (9, -20, -3)]
slices += [(rng.integers(11), rng.integers(-12, 11), rng.choice([-2, -1, 1, 3])) for _ in range(9)]
for number, bounds in enumerate(slices):
    expected, key = np.arange(10), slice(*bounds)
    value = -1 - np.arange(len(expected[key]) if number % 3 else 1)
    expected[key] = value
    names = [f"%c{number}_{position}" for position in range(3)]
    op = f"call @f({{all}}, {', '.join(names)}) : ({{t0}}, {{t1}}, index, index, index) -> {{t1}}"
    batch.add(op, [value, np.arange(10)], np.roll(expected, -max(bounds[:2])), True)
    constants = [f"{name} = arith.constant {n} : index" for name, n in zip(names, bounds)]
    batch.lines[-1] = "\n".join([*constants, batch.lines[-1]])
for flags in [[], ["--inline", "--canonicalize"]]:
    results = stock.run(BOUNDS + batch.program(), batch.inputs, stock_flags=flags)
    for line, actual, (_, expected, _) in zip(batch.lines, results, batch.cases):
        assert np.array_equal(actual, expected), f"{line}\n{actual}\nis not\n{expected}"

# A broken rule stops the program. Without asserts, it writes nothing.
dest, unchecked = np.zeros(3), Batch()
for op, inputs, expected in [
    (put(0), [dest, np.array([1, 2**40, -4]), np.array(5.0)], np.array([0.0, 5, 0])),
    (set_value("1099511627776"), [np.array(5.0), dest], dest),
    (
        "tx.get_value {0}[at({1} : {t1})] : {t0} -> {result}",
        [dest + 1, np.array([0, 3])],
        np.array([1.0, 0]),
    ),
    (set_value(":"), [np.ones(2), dest], dest),
    (RANK % "", [np.array([[1, np.nan]])], np.array(0)),
]:
    batch = Batch()
    for each in (batch, unchecked):
        each.add(op, inputs, expected, True)
    assert stock.run(batch.program(), inputs) is None, op
stock.check(unchecked, "emit-asserts=false")
