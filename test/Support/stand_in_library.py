"""Shared libraries that stand in for the CUDA driver and cuSOLVER."""

import re
import subprocess
from pathlib import Path

RUNTIME = Path(__file__).parents[2] / "runtime"


def list_symbols(header, macro):
    """The symbols of one of the runtime's lists of functions."""
    source = f'#include "{header}"\n#define NAME(name, suffix, ...) @name suffix\n{macro}(NAME)'
    includes = [f"-I{RUNTIME}", f"-I{RUNTIME}/include"]
    text = subprocess.check_output(
        ["clang", "-E", "-xc++", *includes, "-"], input=source, text=True
    )
    return ["".join(parts) for parts in re.findall(r'@\s*(\w+) "(\w*)"', text)]


def build(path, symbols, definitions=""):
    """A symbol that `definitions` does not have returns 0."""
    rest = (f"int {name}() {{ return 0; }}" for name in symbols if f" {name}(" not in definitions)
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["clang", "-shared", "-fPIC", "-xc", "-", f"-Wl,-soname={path.name}", "-o", path]
    subprocess.run(command, input="\n".join([definitions, *rest]), text=True, check=True)


def build_driver(path):
    """It has one sm_90, runs nothing, and tells whether it has been started."""
    definitions = """
    int isStarted;
    int cuInit(unsigned flags) { isStarted = 1; return 0; }
    int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return isStarted ? 0 : 3; }
    int cuDeviceGetAttribute(int *value, int attribute, int device) {
      *value = attribute == 75 ? 9 : 0;
      return 0;
    }
    int cuMemAlloc_v2(void **address, unsigned long bytes) { *address = (void *)256; return 0; }
    """
    build(path, list_symbols("cuda/Driver.h", "TX_CUDA_REQUIRED_FUNCTIONS"), definitions)
