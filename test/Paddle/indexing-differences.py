# REQUIRES: paddle, numpy, python-package
# RUN: env PYTHONPATH=%build/python:%root/test/Support TENSORX_CACHE_DIR= %python %s --cases 1200

"""Compares subscripts and take_along_axis with the paddlepaddle package. See docs/paddle.md."""

import argparse
import random
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "Inputs"))

import numpy as np
import paddle_side
import tensorx
from indexing_rules import explain
from subscripts import EXTENTS, agree, draw_calls

UNEXPLAINED = "different, and no rule says why"


@dataclass
class Take:
    x: np.ndarray
    indices: np.ndarray
    axis: int
    broadcast: bool
    op = "take_along_axis"

    def with_tensorx(self):
        try:
            return tensorx.take_along_axis(self.x, self.indices, self.axis, self.broadcast)
        except tensorx.Error:
            return None


def draw_take(rng):
    numbers, rank = np.random.default_rng(rng.getrandbits(32)), rng.randrange(4)
    shape = [rng.choice(EXTENTS) for _ in range(rank)]
    own = [rng.choices([n, 1, rng.choice(EXTENTS)], [70, 15, 15])[0] for n in shape]
    axis = rng.randrange(-rank, rank) if rank else 0
    extent = shape[axis] if rank else 1
    indices = numbers.integers(-extent, max(extent, 1) + (rng.random() < 0.1), own)
    x = numbers.integers(1, 100, shape).astype("float32")
    return Take(np.asarray(x), np.asarray(indices), axis, rng.random() < 0.6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--cases", type=int, default=1200, help="subscripts; a tenth more are takes"
    )
    options = parser.parse_args()
    rng = random.Random(options.seed)
    calls = list(draw_calls(options.seed, options.cases, ["float32", "int64"], ["int64", "int32"]))
    calls += [draw_take(rng) for _ in range(options.cases // 10)]

    worker, verdicts, crashes = paddle_side.Worker(), Counter(), 0
    for number, call in enumerate(calls):
        ours, outcome = call.with_tensorx(), worker.call(call)
        assert isinstance(call, Take) or agree(ours, call.with_numpy()), call
        if outcome.crashed:
            # An earlier call may have spoiled the heap, and still agreed.
            outcome = worker.call(call)
        theirs = outcome.results[0] if outcome.accepted else None
        crashes += bool(outcome.crashed)
        if agree(ours, theirs) and not outcome.crashed:
            verdicts["both refuse" if ours is None else "same results"] += 1
            continue
        # It may have written out of bounds, and must not spoil later calls.
        worker.stop()
        rule = explain(call, ours, theirs)
        verdicts[f"rule {rule}" if rule else UNEXPLAINED] += 1
        if not rule:
            print(f"call {number}: {call}\nTensorX: {ours}\nPaddle: {outcome}\n")
    worker.stop()
    print(f"{len(calls)} cases, Paddle {paddle_side.VERSION}, which crashed on {crashes}")
    print(*(f"{count:7}  {name}" for name, count in verdicts.most_common()), sep="\n")
    return UNEXPLAINED in verdicts


if __name__ == "__main__":
    sys.exit(main())
