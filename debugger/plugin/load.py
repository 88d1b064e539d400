"""What sgx-gdb has gdb run first: imports this folder as the package nsgx_gdb."""

import importlib
import os
import sys
import types

import gdb  # type: ignore[import]

sys.dont_write_bytecode = True
sys.modules["nsgx_gdb"] = types.ModuleType("nsgx_gdb")
sys.modules["nsgx_gdb"].__path__ = [os.environ["NSGX_GDB_PLUGIN"]]
gdb.execute("unset environment NSGX_GDB_PLUGIN")
importlib.import_module("nsgx_gdb.commands").install()
