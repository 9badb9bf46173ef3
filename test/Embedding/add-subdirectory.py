# RUN: %python %s %t
"""As a subproject, TensorX leaves its parent alone. fetch-content.py builds all of it."""

import json
import re
from pathlib import Path

from embedding import MLIR_DIR, copy_sources, enter_scratch, run, snippets, write_parent

enter_scratch()
source = copy_sources("tensorx source")
out = Path("parent build")


def configure(lines):
    """Gives the cache, and the command that compiles the parent's own source."""
    write_parent("parent", f"enable_language(C)\nadd_library(own OBJECT main.cpp)\n{lines}")
    flags = [f"-DTENSORX_SOURCE={source}", f"-DMLIR_DIR:PATH={MLIR_DIR}"]
    run("cmake", "-S", "parent", "-B", out, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *flags)
    cache = dict(re.findall(r"^(\w+):\w+=(.*)", (out / "CMakeCache.txt").read_text(), re.MULTILINE))
    del cache["CMAKE_NUMBER_OF_MAKEFILES"]
    entries = json.loads((out / "compile_commands.json").read_text())
    (command,) = (entry["command"] for entry in entries if "own.dir" in entry["command"])
    return cache, command


# What any project that uses MLIR would add to the cache.
cache_before, command_before = configure("""
find_package(MLIR REQUIRED)
find_package(Threads REQUIRED)
add_library(TensorX::Compiler INTERFACE IMPORTED)
""")
snippet, _ = snippets("cmake.md", "A subproject")
users = """
add_executable(app app.c)
target_link_libraries(app PRIVATE TensorX::Runtime)
add_custom_target(tools COMMAND echo $<TARGET_FILE:TensorX::tensor-opt>)
"""
Path("parent/app.c").write_text(snippets("cmake.md", "Only the runtime")[1])
cache, command = configure(snippet + users)
assert command == command_before
changed = {name for name, _ in cache.items() ^ cache_before.items()}
assert all(name.upper().startswith("TENSORX_") for name in changed), changed
assert cache["TENSORX_BUILD_TESTS"] == cache["TENSORX_INSTALL"] == "OFF"

# The custom commands are what a path with spaces would break.
run("cmake", "--build", out, "--target", "TensorXIncGen", "app")
run(out / "app")
generated = out / "tensorx/include/tensorx/Dialect/Tx/IR/TxOps.h.inc"
assert "class ConcatOp" in generated.read_text()
again = run("cmake", "--build", out, "--target", "TensorXIncGen", "app")
assert not re.search("Generating|Compiling|Building", again), again

run("cmake", "--install", out, "--prefix", "installed")
assert not Path("installed").exists()
