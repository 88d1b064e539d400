"""The part of sgx-gdb that runs in gdb's Python. load.py starts it."""
