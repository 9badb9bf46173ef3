"""Programs that are long or deep in one way. Each gives its lines, and a model in NumPy."""

import numpy as np

T = "tensor<?xi32>"
HEADER = f"""func.func @main(%x: {T} MARK, %one: tensor<i32>, %n: index) -> {T} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index"""
ADDED = f"({T}, tensor<1xi64>, tensor<i32>) -> {T}"


def bump(result, x, number):
    return f"""%at_{result} = arith.constant dense<{number % 8}> : tensor<1xi64>
      %{result} = tx.put_along_axis axis(0) reduce(add) %{x}, %at_{result}, %one : {ADDED}"""


def count(numbers):
    return np.bincount(np.array(numbers, int) % 8, minlength=1000)


def begin_loop(result, argument, x, end="c1"):
    bounds = f"%i_{result} = %c0 to %{end} step %c1"
    return f"%{result} = scf.for {bounds} iter_args(%{argument} = %{x}) -> {T} {{"


def begin_branch(result, predicate, number):
    return f"""%k_{result} = arith.constant {number} : index
      %is_{result} = arith.cmpi {predicate}, %n, %k_{result} : index
      %{result} = scf.if %is_{result} -> {T} {{"""


def end(x):
    return f"scf.yield %{x} : {T} }}"


def nested_loops(size):
    lines = [begin_loop(f"r{k}", f"a{k + 1}", f"a{k}" if k else "x") for k in range(size)]
    lines += [bump(f"r{size}", f"a{size}", 0), *(end(f"r{k}") for k in range(size, 0, -1))]
    return lines, lambda x, n: x + count([0])


def nested_branches(size):
    lines = []
    for k in range(size):
        lines += [bump(f"a{k + 1}", f"a{k}" if k else "x", k), begin_branch(f"r{k}", "sgt", k)]
    lines.append(bump(f"r{size}", f"a{size}", size))
    lines += [f"{end(f'r{k}')} else {{ {end(f'a{k}')}" for k in range(size, 0, -1)]
    return lines, lambda x, n: x + count(range(n + 1))


def cases(size):
    lines = []
    for k in range(size):
        lines += [begin_branch(f"r{k}", "eq", k), bump(f"a{k}", "x", k), end(f"a{k}"), "else {"]
    lines += [end("x"), *(end(f"r{k}") for k in range(size - 1, 0, -1))]
    return lines, lambda x, n: x + count([n])


def in_a_loop(size, step):
    lines = [line for k in range(size) for line in step(f"a{k + 1}", f"a{k}", k)]
    return [begin_loop("r0", "a0", "x", "c2"), *lines, end(f"a{size}")]


def updates_in_a_loop(size):
    return in_a_loop(size, lambda *link: [bump(*link)]), lambda x, n: x + 2 * count(range(size))


def branches_in_a_loop(size):
    def step(result, x, k):
        return [begin_branch(result, "sgt", k), bump("u", x, k), end("u"), "else {", end(x)]

    return in_a_loop(size, step), lambda x, n: x + 2 * count(range(n))


def loops_in_a_loop(size):
    def step(result, x, k):
        return [begin_loop(result, "a", x), bump("u", "a", k), end("u")]

    return in_a_loop(size, step), lambda x, n: x + 2 * count(range(size))


def updates_in_a_branch(size):
    lines = [bump(f"a{k + 1}", f"a{k}", k) for k in range(size)]
    body = [begin_branch("r1", "sgt", 0), *lines, end(f"a{size}"), "else {", end("a0"), end("r1")]
    return [begin_loop("r0", "a0", "x", "c2"), *body], lambda x, n: x + 2 * count(range(size))


def arithmetic(size):
    lines = [
        f"%r{k} = arith.addi {f'%r{k + 1}' if k + 1 < size else '%x'}, %x : {T}"
        for k in reversed(range(size))
    ]
    return lines, lambda x, n: x * (size + 1)


def write(lines, mark=""):
    return "\n".join([HEADER.replace("MARK", mark), *lines, f"return %r0 : {T} }}"])
