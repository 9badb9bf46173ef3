# REQUIRES: numpy
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
""".npy files as NumPy saves them, and as they get damaged."""

import io
import subprocess
from pathlib import Path

import numpy as np
from harness import DTYPES, random_bits, same_bits, tensor_type


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def identity(files, types):
    names = [f"%a{number}" for number in range(len(files))]
    parameters = ", ".join(f"{name}: {kind}" for name, kind in zip(names, types))
    results = ", ".join(types)
    program = (
        f"func.func @main({parameters}) -> ({results}) {{ return {', '.join(names)} : {results} }}"
    )
    command = ["tensor-run", "-", "--target=reference"]
    for number, data in enumerate(files):
        Path(f"{number}.npy").write_bytes(data)
        command += [f"--input={number}.npy", f"--output=r{number}.npy"]
    return subprocess.run(command, input=program, text=True, capture_output=True)


rng, valid = np.random.default_rng(8), []
for name in DTYPES:
    for shape in [(), (0,), (2, 0, 3), (5,), (2, 3, 4)]:
        array = random_bits(rng, shape, name)
        plain = array.view(f"u{array.itemsize}") if name.startswith(("bf", "f8")) else array
        valid += [(saved(array, (version, 0)), array) for version in (1, 2, 3)]
        valid.append((saved(plain), array))
        valid.append((saved(plain.byteswap().view(plain.dtype.newbyteorder()).copy("F")), array))
done = identity([data for data, _ in valid], [tensor_type(array, True) for _, array in valid])
assert done.returncode == 0, done.stderr
for number, (data, array) in enumerate(valid):
    assert same_bits(np.load(f"r{number}.npy"), array), data[:128]

good, archive = saved(np.ones((2, 3), np.float32)), io.BytesIO()
np.savez(archive, np.ones(1))
for data, message in [
    (
        saved(np.ones((2, 3))),
        "holds tensor<2x3xf64> (NumPy's float64), but expected tensor<?x3xf32>",
    ),
    (saved(np.ones((3, 2), np.float32)), "holds tensor<3x2xf32>"),
    (saved(np.array(["text"])), "dtype 'U4'"),
    (saved(np.array([None])), "dtype 'O'"),
    (saved(np.zeros(2, "f4,i4")), "structured"),
    (archive.getvalue(), ".npz"),
    (b"1.0,2.0,3.0\n", "is not a .npy file"),
    (b"", "truncated"),
    (good[:40], "truncated: it ends inside its header"),
    (good[:-1], "truncated: it has 23 of 24 bytes"),
    (good.replace(b"\x01\x00", b"\x04\x00", 1), "format 4"),
    (good.replace(b"(2, 3)", b"(-2,3)"), "damaged header"),
    (good.replace(b"(2, 3), }" + b" " * 11, b"(999999999999, 3), }"), "truncated"),
    (good.replace(b"(2, 3), }" + b" " * 18, b"(9223372036854775807, 3), }"), "overflows"),
]:
    done = identity([data], ["tensor<?x3xf32>"])
    assert done.returncode == 1 and "error:" in done.stderr, (message, done)
    assert message in done.stderr, (message, done.stderr)

done = identity([saved(np.ones(1, DTYPES["f8E4M3FN"]))], ["tensor<1xf8E5M2>"])
assert done.returncode == 1 and "but expected tensor<1xf8E5M2>" in done.stderr
