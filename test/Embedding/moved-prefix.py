# REQUIRES: install
# RUN: %python %s %t
"""A moved prefix is complete, and leads back to neither the sources nor the build tree."""

import re
from pathlib import Path

from embedding import (
    BUILD,
    MLIR_DIR,
    PROGRAM,
    RESULT,
    ROOT,
    enter_scratch,
    install_and_move,
    run,
    write_project,
)

enter_scratch()
prefix = install_and_move()

for path in prefix.glob("lib/cmake/TensorX/*"):
    assert str(ROOT) not in path.read_text() and str(BUILD) not in path.read_text(), path
for path in [*prefix.glob("bin/*"), *prefix.glob("lib/*.so")]:
    for line in run("llvm-readelf", "--dynamic-table", path).splitlines():
        assert str(BUILD) not in line, line

sources = [*prefix.glob("include/**/*.h"), *prefix.glob("include/**/*.td")]
assert {path.suffix for path in sources} == {".h", ".td"}
for path in sources:
    for name in re.findall(r'include "(tensorx/.*)"', path.read_text()):
        assert (prefix / "include" / name).exists(), f"{path} needs {name}"

assert run(prefix / "bin/tensor-run", PROGRAM) == RESULT
assert "--pretty" in run(prefix / "bin/tensor-lsp-server", "--help")
if (BUILD / "lib/TensorXPlugin.so").exists():
    loads = [f"--load-{kind}-plugin={prefix}/lib/TensorXPlugin.so" for kind in ("dialect", "pass")]
    pipeline = "--pass-pipeline=builtin.module(tx-lower-to-cpu)"
    assert "@txModule" in run("mlir-opt", *loads, pipeline, PROGRAM)

# Finding the package twice is harmless, and the tools are targets.
project = f"""
cmake_minimum_required(VERSION 3.25)
project(Lower LANGUAGES CXX)
find_package(TensorX 0.1 REQUIRED)
find_package(TensorX REQUIRED COMPONENTS Compiler Runtime Tools)
add_custom_target(lower ALL
  TensorX::tensor-opt --tx-lower-to-gpu "{PROGRAM}" -o lowered.mlir VERBATIM)
"""
write_project("lower", {"CMakeLists.txt": project})
configure = ["cmake", "-S", "lower", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}"]
assert "Set MLIR_DIR" in " ".join(
    run(*configure, "-DCMAKE_DISABLE_FIND_PACKAGE_MLIR=ON", status=1).split()
)
run(*configure, "-DCMAKE_DISABLE_FIND_PACKAGE_MLIR=OFF")
assert f"MLIR_DIR:PATH={MLIR_DIR}\n" in Path("out/CMakeCache.txt").read_text()
run("cmake", "--build", "out")
assert "gpu.launch_func" in Path("out/lowered.mlir").read_text()
