"""The GoogleTest programs, each case as one test."""

import lit.formats

config.name = "GoogleTest"
config.test_source_root = config.test_exec_root
config.test_format = lit.formats.GoogleTest(".", "Tests")
