"""Times the compilation of concats of many inputs, which should grow linearly."""

import time
from typing import Literal

import tensorx

TARGETS: tuple[Literal["cpu", "cuda"], ...] = ("cpu", "cuda")


def write_concat(count: int, dynamic: bool) -> str:
    part, whole = ("?x?", "?x?") if dynamic else ("4096x16", f"4096x{16 * count}")
    names = [f"%a{number}" for number in range(count)]
    return f"""!t = tensor<{part}xf32>
func.func @main({", ".join(f"{name}: !t" for name in names)}) -> tensor<{whole}xf32> {{
  %r = tx.concat axis(1) {", ".join(names)} : ({", ".join(["!t"] * count)}) -> tensor<{whole}xf32>
  return %r : tensor<{whole}xf32>
}}"""


if __name__ == "__main__":
    for target in TARGETS:
        for dynamic in (False, True):
            for count in (500, 5000):
                start = time.perf_counter()
                tensorx.compile(write_concat(count, dynamic), target)
                kind = "dynamic" if dynamic else "static"
                print(f"{target:5}{kind:8}{count:5} inputs {time.perf_counter() - start:6.2f} s")
