# REQUIRES: install
# RUN: %python %s %t
"""The example compiler builds against a moved prefix, as docs/cmake.md says."""

import textwrap

from embedding import EXAMPLE, PROGRAM, RESULT, enter_scratch, run, snippets

enter_scratch()
cmake, commands = snippets("cmake.md", "An installed package")
(pipeline,) = snippets("cmake.md", "Pipelines")
assert cmake in (EXAMPLE / "CMakeLists.txt").read_text()
assert textwrap.indent(pipeline, "  ") in (EXAMPLE / "main.cpp").read_text()

printed = run("sh", "-ec", commands)
assert printed.endswith(RESULT), printed
assert ".target sm_90" in run("build-example/my-compiler", PROGRAM, "sm_90")
assert "sm_1" in run("build-example/my-compiler", PROGRAM, "sm_1", status=1)
