"""Runs the tests and the benchmark on a machine that has a GPU, but no LLVM."""
