# RUN: %python %s %S/Inputs/version-1.mlirbc %t
# RUN: %fails tensor-opt %t | FileCheck %s
# CHECK: error: this file has tx bytecode version 3, but this release reads up to version 2

import sys
from pathlib import Path

stored = Path(sys.argv[1]).read_bytes()
# A dialect version section of one byte, which holds the number 1 as a varint.
version = b"\x07\x03\x03"
Path(sys.argv[2]).write_bytes(stored.replace(version, b"\x07\x03\x07", 1))
