# REQUIRES: install
# RUN: %python %s %t
"""A C project uses the runtime with no MLIR, no C++ compiler and no DLPack of its own."""

from pathlib import Path

from embedding import enter_scratch, install_and_move, run, snippets, write_project

enter_scratch()
prefix = install_and_move("--component", "Runtime")
cmake, source = snippets("cmake.md", "Only the runtime")
write_project("app", {"CMakeLists.txt": cmake, "app.c": source})
configure = ["cmake", "-S", "app", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}"]
run(*configure, "-DCMAKE_C_FLAGS=-H")
assert f"{prefix}/include/tensorx/dlpack/dlpack.h" in run("cmake", "--build", "out")
run("out/app")

cache = Path("out/CMakeCache.txt").read_text()
assert "MLIR_DIR" not in cache and "CMAKE_CXX_COMPILER:" not in cache
libraries = run("ldd", "out/app")
assert f"{prefix}/lib/libTensorXRuntime.so.1" in libraries, libraries
assert "libLLVM" not in libraries and "libMLIR" not in libraries, libraries

write_project("app", {"CMakeLists.txt": cmake.replace("COMPONENTS Runtime", "COMPONENTS Compiler")})
assert "Compiler is not available" in run(*configure, status=1)
