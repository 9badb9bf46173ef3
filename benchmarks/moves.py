"""concat and set_value."""

import functools
import math
import random
from typing import Any

import numpy as np
import torch
from workload import ELEMENTS, Case, Shape, Workload, draw


def concat(shapes: list[Shape], axis: int, element: str) -> Workload:
    def with_jax(*parts: Any) -> Any:
        import jax.numpy as jnp

        return jnp.concatenate(parts, axis)

    parts = [draw(shape, element) for shape in shapes]
    shape = list(shapes[0])
    shape[axis] = sum(part[axis] for part in shapes)
    numbers = range(len(parts))
    return Workload(
        parts,
        f"%r = tx.concat axis({axis}) {', '.join(f'%a{n}' for n in numbers)} "
        f": ({', '.join(f'!t{n}' for n in numbers)}) -> !r",
        (shape, ELEMENTS[element]),
        traffic=2 * sum(part.nbytes for part in parts),
        pytorch=lambda *parts, out: torch.cat(parts, axis, out=out),
        jax=with_jax,
        numpy=lambda *parts, out: np.concatenate(parts, axis, out=out),
        # Inductor takes many minutes to compile more.
        can_compile=len(parts) <= 64,
    )


def set_value(shape: Shape, key: tuple[slice, ...], element: str, value: str = "dense") -> Workload:
    def assign(x: Any, v: Any, out: None) -> Any:
        x[key] = v
        return x

    x = draw(shape, element)
    selected = [len(range(*part.indices(extent))) for part, extent in zip(key, shape)]
    v = draw(() if value == "scalar" else selected, element)
    v = v.T.contiguous().T if value == "transposed" else v
    step = key[-1].step or 1
    written = math.prod(selected) * x.itemsize
    subscript = ", ".join(
        ":".join("" if bound is None else str(bound) for bound in (s.start, s.stop, s.step))
        for s in key
    )
    return Workload(
        [x, v],
        f"%r = tx.set_value %a1 into %a0[{subscript}] : !t1 into !t0",
        (shape, x.dtype),
        # Memory is read before a part of it is written.
        traffic=v.nbytes + (2 * x.nbytes if abs(step) > 1 else written),
        # PyTorch has no negative steps.
        pytorch=assign if step != -1 else lambda x, v, out: x.copy_(v.flip(-1)),
        jax=lambda x, v: x.at[key].set(v),
        numpy=assign,
        in_place=True,
    )


def transposed(side: int, element: str) -> Workload:
    work = set_value((side, side), np.s_[:, :], element, "transposed")
    # JAX has no views, so it gets the memory as it lies.
    work.jax = lambda x, v: x.at[:].set(v.T)
    return work


ROTARY = """
%lo = tensor.extract_slice %a1[0, 0, 0, 0] [{b}, {s}, 32, 64] [1, 1, 1, 1] : !t1 to {half}
%hi = tensor.extract_slice %a1[0, 0, 0, 64] [{b}, {s}, 32, 64] [1, 1, 1, 1] : !t1 to {half}
%empty = tensor.empty() : {half}
%halves:2 = linalg.generic {{
    indexing_maps = [{all}, {all}, {angle}, {angle}, {all}, {all}],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}}
    ins(%lo, %hi, %a2, %a3 : {half}, {half}, !t2, !t3) outs(%empty, %empty : {half}, {half}) {{
  ^bb0(%p: bf16, %q: bf16, %cos: bf16, %sin: bf16, %unused: bf16, %unread: bf16):
  %x = arith.extf %p : bf16 to f32
  %y = arith.extf %q : bf16 to f32
  %c = arith.extf %cos : bf16 to f32
  %s = arith.extf %sin : bf16 to f32
  %xc = arith.mulf %x, %c : f32
  %ys = arith.mulf %y, %s : f32
  %yc = arith.mulf %y, %c : f32
  %xs = arith.mulf %x, %s : f32
  %u = arith.subf %xc, %ys : f32
  %v = arith.addf %yc, %xs : f32
  %first = arith.truncf %u : f32 to bf16
  %second = arith.truncf %v : f32 to bf16
  linalg.yield %first, %second : bf16, bf16
}} -> ({half}, {half})
%keys = tx.concat axis(-1) %halves#0, %halves#1 : ({half}, {half}) -> !t1
%r = tx.set_value %keys into %a0[:, 1024:{end}] : !t1 into !t0
"""


def rotary(batch: int, tokens: int) -> Workload:
    def rotate(x: Any, cos: Any, sin: Any) -> list[Any]:
        low, high, cos, sin = x[..., :64], x[..., 64:], cos[:, None], sin[:, None]
        return [low * cos - high * sin, high * cos + low * sin]

    def with_torch(cache: Any, *rest: Any, out: None) -> Any:
        cache[:, 1024 : 1024 + tokens] = torch.cat(rotate(*rest), -1)
        return cache

    def with_jax(cache: Any, *rest: Any) -> Any:
        import jax.numpy as jnp

        return cache.at[:, 1024 : 1024 + tokens].set(jnp.concatenate(rotate(*rest), -1))

    shapes = [(batch, 4096, 32, 128), (batch, tokens, 32, 128), (tokens, 64), (tokens, 64)]
    inputs = [draw(shape, "bf16") for shape in shapes]
    program = ROTARY.format(
        b=batch,
        s=tokens,
        end=1024 + tokens,
        half=f"tensor<{batch}x{tokens}x32x64xbf16>",
        all="affine_map<(b, s, h, d) -> (b, s, h, d)>",
        angle="affine_map<(b, s, h, d) -> (s, d)>",
    )
    return Workload(
        inputs,
        program,
        (shapes[0], torch.bfloat16),
        traffic=2 * inputs[1].nbytes if tokens > 1 else 0,
        pytorch=with_torch,
        jax=with_jax,
        in_place=True,
        tolerance=0.02,
    )


def latency() -> Workload:
    work = concat([(2, 233, 8, 96), (2, 1, 8, 96)], 1, "f16")
    work.traffic = 0
    return work


def listed(shrink: int) -> list[Case]:
    def case(name: str, description: str, make: Any, *arguments: Any) -> Case:
        return Case(name, description, functools.partial(make, *arguments), make is not rotary)

    def part(extent: int) -> int:
        return max(extent // shrink, 1)

    n, all_, fp8 = shrink, slice(None), "f8E4M3FN"
    keys = [(part(32), 32, 2047, 128), (part(32), 32, 1, 128)]
    channels = [(512 // n, 672, 14, 14), (512 // n, 48, 14, 14)]
    inner = (all_, all_, *np.s_[101:4000, 101:4000])
    return [
        case("C1", "KV append, f16", concat, keys, 2, "f16"),
        case("C2", "halves, bf16", concat, [(8, 4096 // n, 32, 64)] * 2, 3, "bf16"),
        case("C3", "odd width, f16", concat, [(part(64), 304, 36, 153)] * 2, 3, "f16"),
        case("C4", "channels", concat, channels, 1, "f32"),
        case("C5", "1,000 inputs", concat, [(4096 // n, 16)] * 1000, 1, "f32"),
        case("C6", "interleave", concat, [(2**24 // n, 1)] * 3, 1, "f32"),
        case("C7", "fp8", concat, [(16384 // n, 7168)] * 2, 1, fp8),
        case("C8", "small KV append", latency),
        case("S1", "columns", set_value, (32768 // n, 4096), np.s_[:, 1024:3072], "f32"),
        case("S2", "step 2", set_value, (32768 // n, 4096), np.s_[:, ::2], "f32"),
        case("S3", "reversed", set_value, (16384 // n, 4096), np.s_[:, ::-1], "f32"),
        case("S4", "fill, f16", set_value, (part(16), 1, 4096, 4096), inner, "f16", "scalar"),
        case("S5", "transposed", transposed, 8192 // math.isqrt(n), "f32"),
        case("S6", "unaligned, fp8", set_value, (32768 // n, 8192), np.s_[:, 3:7171], fp8),
        case("F1", "rotary embedding", rotary, part(16), 2048),
        case("F2", "rotary, one token", rotary, part(16), 1),
    ]


def nearby(rng: random.Random, name: str, shrink: int) -> Case:
    """A concat or a slice of about the listed size, and of a shape that nobody chose."""
    element = rng.choice(["f8E4M3FN", "f16", "f32", "f32", "f64"])
    count = 2**28 // shrink // ELEMENTS[element].itemsize
    if rng.random() < 0.6:
        widest = 2 ** rng.randint(2, 13)
        widths = [rng.randint(1, widest) for _ in range(rng.choice([2, 2, 3, 5, 40]))]
        shapes: list[Shape] = [(count // sum(widths), width) for width in widths]
        text = f"concat of {len(widths)} into {shapes[0][0]}x{sum(widths)}, {element}"
        return Case(name, text, functools.partial(concat, shapes, 1, element))
    width = rng.randint(100, 9000)
    columns = slice(rng.randint(0, width // 4), width - rng.randint(0, width // 4))
    shape, value = (count // width, width), rng.choice(["dense", "dense", "scalar"])
    text = f"{value} into {shape[0]}x{width}[:, {columns.start}:{columns.stop}], {element}"
    key = (slice(None), columns)
    return Case(name, text, functools.partial(set_value, shape, key, element, value))
