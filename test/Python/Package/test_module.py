"""tensorx.compile, and the calls of its functions."""

import codecs
import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorx
from test_arrays import APPEND, A, B

SEVERAL = """
func.func @"odd name"(%x: tensor<?xi32> {tx.in_place = 1}, %at: index, %v: i32, %f: bf16)
    -> (tensor<?xi32>, tensor<?xi32>, index, bf16) {
  %value = tensor.splat %v : tensor<i32>
  %r = tx.set_value %value into %x[%at] : tensor<i32> into tensor<?xi32>
  %twice = tx.concat axis(0) %r, %r : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %twice, %r, %at, %f : tensor<?xi32>, tensor<?xi32>, index, bf16
}
func.func @nothing() { return }
func.func @made() -> tensor<2xi1> {
  %r = arith.constant dense<[true, false]> : tensor<2xi1>
  return %r : tensor<2xi1>
}
func.func private @hidden() { return }
"""


@pytest.fixture(scope="module")
def append():
    return tensorx.compile(APPEND, name="append.mlir").main


@pytest.fixture(scope="module")
def several():
    return tensorx.compile(SEVERAL)


def test_functions_by_name(several):
    assert list(several) == ["odd name", "nothing", "made"]
    assert several.nothing() is None
    assert several.made().tolist() == [True, False]
    with pytest.raises(AttributeError, match="no public function @hidden"):
        several.hidden()
    with pytest.raises(tensorx.Error, match="no public function @hidden"):
        several["hidden"]


def test_scalars_and_several_results(several):
    x = np.zeros(2, np.int32)
    twice, same, at, rounded = several["odd name"](x, np.int64(-1), 7, 1.003)
    assert same is x and twice.tolist() == [0, 7, 0, 7] and (at, rounded) == (-1, 1.0)
    assert several["odd name"](x, 0, 5, 0, out=(twice, None, None, None))[0] is twice
    assert twice.tolist() == [5, 7, 5, 7]


@pytest.mark.parametrize(
    ("numbers", "problem"),
    [
        ((0, 2**31, 0), "argument 2 is 2147483648, which does not fit in i32"),
        ((0.5, 1, 0), "argument 1 is 0.5, but expected an integer"),
        ((2**70, 1, 0), "does not fit in i64"),
        ((0, 1, "1"), "argument 3 is of type str, but expected a number"),
        ((0, 1, 1j), "argument 3 is complex"),
        ((0, 1), "expected 4 arguments, but got 3"),
        ((2, 1, 0), r"<source>:5:8: error: set_value: index 2 is out of range"),
    ],
)
def test_bad_scalars(several, numbers, problem):
    x = np.zeros(2, np.int32)
    with pytest.raises(tensorx.Error, match=problem):
        several["odd name"](x, *numbers)
    assert not x.any()


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("b", "out", "problem"),
    [
        (B[:1], None, "append.mlir:3:8: error: concat: "),
        (B.astype(np.float64), None, r"argument 1 of @main is tensor<2x2xf64>, but expected"),
        (B.astype(">f4"), None, "argument 1 cannot be used: .*byte order"),
        (B.astype(object), None, "argument 1 cannot be used"),
        (B.tolist(), None, "argument 1 is of type list, but expected an array"),
        (np.zeros((1,) * 17, np.float32), None, "has rank 17, but the limit is 16"),
        (B, np.zeros((2, 4), np.float32), r"result 0 of @main is tensor<2x4xf32>"),
        (B, read_only(np.zeros((2, 5), np.float32)), "result 0 is read-only"),
        (B, (None, None), "there are 1 results, but out has 2"),
        (B, 3, "result 0 is of type int"),
    ],
)
def test_bad_arrays(append, b, out, problem):
    with pytest.raises(tensorx.Error, match=problem):
        append(A, b, out=out)
    assert np.array_equal(append(A, B), np.hstack([A, B]))


def test_negative_and_zero_strides(append):
    a, b = A[::-1, ::-2], np.broadcast_to(np.float32(4), (2, 3))
    assert np.array_equal(append(a, b), np.hstack([a, b]))


def test_out_may_overlap_an_argument(append):
    out = np.arange(10, dtype=np.float32).reshape(2, 5)
    expected = np.hstack([out[:, 2:], B])
    assert np.array_equal(append(out[:, 2:], B, out=out), expected)


def test_a_producer_that_predates_versions(append):
    class Plain:
        def __dlpack__(self, stream=None):
            return A.__dlpack__()

    assert np.array_equal(append(Plain(), B), np.hstack([A, B]))


def test_sources(tmp_path):
    path = tmp_path / "f.mlir"
    path.write_bytes(codecs.BOM_UTF8 + APPEND.replace("\n", "\r\n").encode())
    with pytest.raises(tensorx.Error, match=r"f\.mlir:3:8: error: concat"):
        tensorx.compile(path).main(A, B[:1])


@pytest.mark.parametrize(
    ("source", "options", "problem"),
    [
        ("func.func @f() {\n  tx.nope\n}", {}, "<source>:2:3: error: .*tx.nope"),
        (APPEND.encode("utf-16"), {}, "is UTF-16"),
        (b"\xff\x00", {}, "error: "),
        ("module attributes {a = " + "[" * 200_000, {}, "1:4119: error: brackets nest deeper"),
        ("module attributes {a = " + "[" * 4000, {}, "error: expected attribute"),
        (APPEND, {"target": "tpu"}, "unknown target 'tpu'"),
        (APPEND, {"target": "cuda", "chip": "sm_1"}, "unknown chip 'sm_1'"),
        (APPEND, {"target": "cuda", "chip": 90}, "unknown chip 90"),
        ("models/f.mlir", {}, r"pass pathlib.Path\('models/f.mlir'\)"),
    ],
    ids=range(9),
)
def test_bad_sources(source, options, problem):
    with pytest.raises(tensorx.Error, match=problem):
        tensorx.compile(source, **options)


def test_a_source_of_another_type():
    with pytest.raises(TypeError, match="str, bytes or a path, not NoneType"):
        tensorx.compile(None)


def test_host_arrays_for_a_gpu_function():
    with pytest.raises(tensorx.Error, match="GPU"):
        tensorx.compile(APPEND, "cuda").main(A, B)


def test_a_function_outlives_its_module():
    main = tensorx.compile(APPEND).main
    gc.collect()
    assert main(A, B).shape == (2, 5)


def test_threads_share_a_function(append):
    def work(seed):
        a = np.full((512, 300), seed, np.float32)
        return all((append(a, a) == seed).all() for _ in range(10))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_other_threads_run_during_a_call():
    fill = tensorx.compile("""
      func.func @main(%x: tensor<?xi64> {tx.in_place = 0}, %n: index) -> tensor<?xi64> {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x) -> tensor<?xi64> {
          %count = arith.index_cast %i : index to i64
          %value = tensor.splat %count : tensor<i64>
          %next = tx.set_value %value into %y[0] : tensor<i64> into tensor<?xi64>
          scf.yield %next : tensor<?xi64>
        }
        return %r : tensor<?xi64>
      }""").main
    x, steps = np.zeros(1, np.int64), 20_000_000
    worker = threading.Thread(target=fill, args=(x, steps))
    worker.start()
    saw_progress = False
    while worker.is_alive():
        saw_progress |= bool(0 < x[0] < steps - 1)
    assert saw_progress


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_its_own_threads(append):
    tensorx.set_num_threads(2)
    a = np.ones((1024, 1024), np.float32)
    append(a, a)
    if (child := os.fork()) == 0:
        os._exit(int(not append(a, a).all()))
    assert os.waitpid(child, 0)[1] == 0
    tensorx.set_num_threads(0)


@pytest.mark.parametrize(
    "work", ["tensorx.concat([x, x])", "tensorx.concat([Slow()])", "tensorx.compile(sys.argv[1])"]
)
def test_exit_while_a_daemon_thread_works(work):
    program = f"""
import sys, threading, time, numpy, tensorx
x, started = numpy.ones(1 << 20), threading.Event()
class Slow:
    def __dlpack__(self, **options):
        time.sleep(0.001)
        return x[:1].__dlpack__(**options)
def repeat():
    while True:
        {work}
        started.set()
threading.Thread(target=repeat, daemon=True).start()
assert started.wait(60)
"""
    subprocess.run([sys.executable, "-c", program, APPEND], check=True)
