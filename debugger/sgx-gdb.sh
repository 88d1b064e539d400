#!/bin/sh
# Starts gdb with the library and the Python plugin that make enclaves part of their app.

case ${1:-} in
-h | --help)
    cat <<'TEXT'
usage: sgx-gdb [GDB-ARGUMENT...]

Runs gdb so that it can also debug the debug enclaves of an app, or a program from nsgx-cc --nsgx-debug.
All arguments go to gdb; see `gdb --help`. `help enclave` in gdb lists what is added.

example: sgx-gdb -ex 'break enclave.c:greet' -ex run --args ./app
TEXT
    exit 0
    ;;
--version)
    echo "sgx-gdb @PROJECT_VERSION@"
    exit 0
    ;;
esac

if ! command -v gdb >/dev/null; then
    echo "sgx-gdb: there is no gdb on PATH; install one that has Python, such as the package gdb" >&2
    exit 127
fi

libraries=$(dirname "$(readlink -f "$0")")/../lib64
export NSGX_GDB_PLUGIN="$libraries/gdb-sgx-plugin"
# By a descriptor, since LD_PRELOAD cannot hold a path with a space. The library takes itself out of it again.
exec 9<"$libraries/libsgx_ptrace.so"
LD_PRELOAD=/proc/self/fd/9${LD_PRELOAD:+:$LD_PRELOAD} exec gdb -ix "$NSGX_GDB_PLUGIN/load.py" -ex 'enclave refresh' "$@"
