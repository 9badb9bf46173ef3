"""After a bad index in a fused gather, an in-place argument holds only valid updates."""

import numpy as np
import pytest
import tensorx

PROGRAM = """
!rows = tensor<?x16xf16>
!ids = tensor<?xi64>
func.func @main(%x: !rows {{tx.in_place = 0}}, %y: !rows, %ids: !ids, %each: tensor<?x16xi64>,
                %i: !ids) -> !rows {{
  {}
  return %r : !rows
}}"""
ROWS = "%v = tx.get_value %y[at(%i : !ids)] : !rows -> !rows\n"
ELEMENTS = "%v = tx.take_along_axis axis(0) %y, %each : (!rows, tensor<?x16xi64>) -> !rows\n"
TO_SLICE = "%r = tx.set_value %v into %x[:4] : !rows into !rows"
TO_ROWS = "%r = tx.set_value reduce(mul) %v into %x[at(%ids : !ids)] : !rows into !rows"
BY_TABLE = """%j = tx.get_value %ids[at(%i : !ids)] : !ids -> !ids
%r = tx.set_value reduce(mul) %y into %x[at(%j : !ids)] : !rows into !rows"""
BODIES = {
    "rows to a slice": ROWS + TO_SLICE,
    "elements to a slice": ELEMENTS + TO_SLICE,
    "rows assigned": ROWS + TO_ROWS.replace("mul", "assign"),
    "rows multiplied": ROWS + TO_ROWS,
    "elements multiplied": ELEMENTS + TO_ROWS,
    "indices from a table": BY_TABLE,
}


def check(body, target, schedule, to, back):
    # Only the first index is bad, and only it leads to row 0.
    i = np.array([9, 1, 2, 3])
    each = np.tile(np.arange(4)[:, None], 16)
    each[0, 5] = 9
    x = to(np.ones((5, 16), np.float16))
    others = np.full((4, 16), 3, np.float16), np.arange(4), each, i
    main = tensorx.compile(PROGRAM.format(body), target, force_schedule=schedule).main
    with pytest.raises(tensorx.Error, match="index 9 is out of range"):
        main(x, *map(to, others))
        tensorx.synchronize()
    assert back(x)[0, 5] == 1 and np.isin(back(x), [1, 3]).all()


@pytest.mark.parametrize("name", BODIES)
def test_on_the_cpu(name):
    check(BODIES[name], "cpu", None, np.asarray, np.asarray)


@pytest.mark.parametrize("name", BODIES)
def test_on_a_gpu(name, torch):
    check_on_gpu(torch, BODIES[name], None)


@pytest.mark.parametrize("schedule", ["by-chain", "by-slot", "by-line"])
@pytest.mark.parametrize("read", [ROWS, ELEMENTS], ids=["rows", "elements"])
def test_each_cpu_schedule(schedule, read):
    check(read + TO_ROWS, "cpu", f"cpu.scatter.{schedule}", np.asarray, np.asarray)


@pytest.mark.parametrize("schedule", ["by-group", "in-blocks", "by-update", "by-line"])
def test_each_gpu_schedule(schedule, torch):
    check_on_gpu(torch, ROWS + TO_ROWS, f"gpu.scatter.{schedule}")


def check_on_gpu(torch, body, schedule):
    def to(array):
        return torch.from_numpy(array).to("cuda")

    check(body, "cuda", schedule, to, lambda tensor: np.array(tensor.tolist()))
