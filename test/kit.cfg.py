"""Makes Integration/ a suite in the unpacked kit, for the target that `-Dtarget` names."""

import os
import sys
import tempfile
from pathlib import Path

kit = Path(__file__).resolve().parents[2]
config.source_root = config.build_root = str(kit)
config.test_exec_root = os.environ.get("TMPDIR") or tempfile.mkdtemp()
config.llvm_tools_dir = config.cuda_bin_dir = ""
config.python = sys.executable
config.installs = False
config.run_target = lit_config.params["target"]
lit_config.load_config(config, str(kit / "test/lit.cfg.py"))
