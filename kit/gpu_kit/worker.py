"""One process of `bench` or `sweep`.

usage: worker TARGET SUITE survey | time NAME COPY_RATE | profile NAME
       worker TARGET tuning survey | time NAME
"""

import dataclasses
import importlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

import experiments
import numpy as np
import runners
import suites
import tensorx
import torch
import tuning
from tensorx import _native
from workload import Case, Workload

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
TUNING_CLOCKS = {
    "cpu": runners.Clock(15, 0.01, 0.2),
    "cuda": runners.Clock(5, 0.005, 0.05),
    "cuda-emulated": runners.Clock(1, 0.001, 0),
}
# Above side 32 the peers solve one matrix at a time, and take most of a minute for each of these.
TOO_SLOW = {f"W10000x{side}" for side in (48, 64, 96)}


def as_numpy(tensor: torch.Tensor) -> Any:
    narrow = importlib.import_module("ml_dtypes")
    name = str(tensor.dtype).removeprefix("torch.")
    return runners.get_memory(tensor).numpy().view(np.dtype(getattr(narrow, name, name)))


def emulated(work: Workload, dynamic: bool, **options: Any) -> runners.Runner:
    """Each call goes through the emulator's memory and back."""
    gpu = importlib.import_module("emulated_gpu")
    main = tensorx.compile(work.write(dynamic), "cuda", **options).main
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


def wait_for_turn() -> None:
    """The runner lets it go on when no other process is at work."""
    os.kill(os.getpid(), signal.SIGSTOP)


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
    wait_for_turn()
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


def list_experiments(target: str) -> list[experiments.Experiment]:
    if target == "cpu":
        return experiments.on_cpu(2**24)
    if target == "cuda":
        return experiments.on_gpu(2**28)
    # A rehearsal takes the small end of each grid.
    return [
        dataclasses.replace(each, points=each.points[:1])
        if isinstance(each, experiments.Crossover)
        else dataclasses.replace(
            each, values=each.values[:2], works=dict([*each.works.items()][:1])
        )
        for each in experiments.on_gpu(2**18)
    ]


def tune(target: str, action: str, name: str) -> None:
    device = "cuda" if target == "cuda" else "cpu"
    by_name = {each.threshold: each for each in list_experiments(target)}
    if action == "survey":
        free = (
            torch.cuda.mem_get_info()[0]
            if target == "cuda"
            else os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        )
        print(FIGURES + json.dumps({"names": list(by_name), "free bytes": free}))
        return

    def make(work: Callable[[], Workload]) -> Workload:
        return suites.make_workload(Case(name, "", work), device)

    trial = tuning.Trial(by_name[name], emulated if target == "cuda-emulated" else runners.ours)
    trial.enter_all(make)
    wait_for_turn()
    times = trial.time(TUNING_CLOCKS[target])
    print(FIGURES + json.dumps({"seconds": times, "lines": tuning.conclude(by_name[name], times)}))


def main(target: str, suite: str, action: str, name: str = "", copy_rate: str = "") -> None:
    seed = 1
    torch.manual_seed(seed)
    if suite == "tuning":
        return tune(target, action, name)
    setting = SETTINGS[target]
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
