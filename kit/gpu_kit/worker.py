"""One process of `bench` or `sweep`.

usage: worker TARGET SUITE survey | time NAME COPY_RATE | profile NAME
"""

import dataclasses
import importlib
import json
import os
import signal
import sys
import traceback
from typing import Any

import numpy as np
import runners
import suites
import tensorx
import torch
from tensorx import _native
from workload import Workload

from gpu_kit.timings import FIGURES


@dataclasses.dataclass
class Setting:
    device: str
    peers: list[str]
    shrink: int
    # The most batch * size^3 of a sweep.
    max_work: float
    clock: runners.Clock


SETTINGS = {
    "cuda": Setting("cuda", ["PyTorch", "Inductor", "XLA"], 1, 2e10, runners.Clock(5, 0.03, 0.2)),
    # The peers stay on the CPU, where Inductor would need a C++ compiler.
    "cuda-emulated": Setting("cpu", ["PyTorch", "XLA"], 256, 1e6, runners.Clock(1, 0.01)),
}
# Above side 32 the peers solve one matrix at a time, and take most of a minute for each of these.
TOO_SLOW = {f"W10000x{side}" for side in (48, 64, 96)}


def as_numpy(tensor: torch.Tensor) -> Any:
    narrow = importlib.import_module("ml_dtypes")
    name = str(tensor.dtype).removeprefix("torch.")
    return runners.get_memory(tensor).numpy().view(np.dtype(getattr(narrow, name, name)))


def emulated(work: Workload, dynamic: bool) -> runners.Runner:
    """Each call goes through the emulator's memory and back."""
    gpu = importlib.import_module("emulated_gpu")
    main = tensorx.compile(work.write(dynamic), "cuda").main
    inputs, out = runners.prepare(work)
    arrays = [
        gpu.Array(x.shape, as_numpy(x).dtype)
        if x.is_contiguous()
        else gpu.Array(x.T.shape, as_numpy(x).dtype).T
        for x in inputs
    ]
    result = None if out is None else gpu.Array(out.shape, as_numpy(out).dtype)

    def call() -> torch.Tensor:
        for array, tensor in zip(arrays, inputs):
            array.assign(as_numpy(tensor))
        as_numpy(work.destination)[...] = main(*arrays, out=result).download()
        return work.destination

    return runners.Runner(call, tensorx.synchronize)


def survey(setting: Setting, names: list[str]) -> dict[str, object]:
    if setting.device == "cuda":
        machine, free = torch.cuda.get_device_name(), torch.cuda.mem_get_info()[0]
    else:
        machine, free = "A rehearsal on the emulator, with NO GPU's times", sys.maxsize
    rate = runners.measure_copy_rate(2**30 // setting.shrink, setting.device, setting.clock)
    figures = {"machine": machine, "free bytes": free, "copy rate": rate}
    return {**figures, "peers": setting.peers, "names": names}


def time(contest: suites.Contest, setting: Setting, copy_rate: float) -> bool:
    """Returns whether every peer ran."""
    contest.enter_ours(runners.ours if setting.device == "cuda" else emulated)
    torch.cuda.empty_cache()
    is_complete = True
    for name in setting.peers:
        try:
            contest.enter_peer(name)
        except Exception:
            is_complete = False
            print(f"The peer {name} failed:\n{traceback.format_exc()}")
    # The runner lets it go on when no other process is at work.
    os.kill(os.getpid(), signal.SIGSTOP)
    print(FIGURES + json.dumps(dataclasses.asdict(contest.time(copy_rate, setting.clock))))
    return is_complete


def profile(work: Workload, setting: Setting) -> None:
    if setting.device == "cuda":
        ours = runners.ours(work)
        ours.time_batch(1)
        torch.cuda.profiler.start()
        ours.time_batch(1)
        torch.cuda.profiler.stop()
        return
    ours = emulated(work, False)
    _native.start_counting_traffic()
    ours.time_batch(1)
    for name, count in _native.stop_counting_traffic().items():
        print(f"{name}: {count}")


def main(target: str, suite: str, action: str, name: str = "", copy_rate: str = "") -> None:
    setting, seed = SETTINGS[target], 1
    torch.manual_seed(seed)
    cases = {
        case.name: case for case in suites.list_cases(suite, setting.shrink, seed, setting.max_work)
    }
    if action == "survey":
        print(
            FIGURES + json.dumps(survey(setting, [name for name in cases if name not in TOO_SLOW]))
        )
        return
    work = suites.make_workload(cases[name], setting.device)
    # The others of its wave need the memory.
    torch.cuda.empty_cache()
    if action == "profile":
        profile(work, setting)
        return
    is_complete = time(suites.Contest(cases[name], work), setting, float(copy_rate))
    # The next case waits for this one, and the frameworks take seconds to shut down.
    sys.stdout.flush()
    os._exit(not is_complete)


if __name__ == "__main__":
    main(*sys.argv[1:])
