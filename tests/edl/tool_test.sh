#!/bin/bash
# sgx_edger8r as a user runs it. usage: tool_test.sh SDK_DIR TEST_NAME
set -euo pipefail

sdk=$1
edger8r=$sdk/bin/x64/sgx_edger8r
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
set -o errtrace
cd "$work"

# refused MESSAGE ARGUMENT...
refused() {
    local status=0
    "$edger8r" "${@:2}" 2>errors || status=$?
    test "$status" = 1
    grep -F -- "$1" errors
}

write_enclave() {
    echo 'enclave { from "lib.edl" import *; trusted { public void root(void); }; };' >e.edl
}

# write_library FOLDER OCALL
write_library() {
    mkdir -p "$1"
    echo "enclave { untrusted { void $2(void); }; };" >"$1/lib.edl"
}

options() {
    [[ $("$edger8r" --help) == *Example:* ]]
    [[ $("$edger8r" --version) == "sgx_edger8r (NestedSGX) "[0-9]* ]]
    refused 'no EDL file'
    refused 'unknown option --fast' --fast e.edl
    refused '--depfile needs a value' e.edl --depfile
    refused "cannot find the file 'e.edl'" e.edl

    write_enclave
    write_library a from_a
    write_library b from_b
    write_library c from_c
    "$edger8r" --search-path a --trusted e.edl --search-path absent:b:c --trusted-dir out/enclave
    grep from_b out/enclave/e_t.h
    test ! -e e_u.h

    echo 'enclave { oops' >bad.edl
    refused 'bad.edl:1:11: error:' --search-path a e.edl bad.edl
    test ! -e e_t.h
}

depfile() {
    local folder='größe #1 $ folder'
    write_enclave
    write_library "$folder" first
    cat >build.ninja <<END
rule edger8r
  command = "$edger8r" --trusted --search-path '${folder//\$/\$\$}' --depfile e.d e.edl
  depfile = e.d
build e_t.h e_t.c: edger8r e.edl
END
    ninja
    [[ $(ninja -n) == *'no work to do'* ]]
    write_library "$folder" second
    touch -d '+1 minute' "$folder/lib.edl"
    ninja
    grep second e_t.h
}

# With the warnings that Makefiles for Intel's SDK turn on.
compiles() {
    local warnings=(-Werror -Wall -Wextra -Winit-self -Wpointer-arith -Wformat-security -Wfloat-equal -Wundef
        -Wshadow -Wcast-align -Wconversion -Wredundant-decls)
    local dialects=('gcc -std=c89 -Wjump-misses-init -Wstrict-prototypes' 'g++ -x c++ -std=c++03')
    if command -v clang; then
        dialects+=('clang -std=c11 -Wstrict-prototypes' 'clang -x c++ -std=c++17')
    fi
    "$edger8r" --search-path "$sdk/include" "$here/attributes.edl"
    for dialect in "${dialects[@]}"; do
        read -ra compile <<<"$dialect"
        compile+=(-fsyntax-only "${warnings[@]}" "-I$here" "-I$sdk/include")
        "${compile[@]}" attributes_u.c
        "${compile[@]}" -nostdinc "-I$sdk/include/tlibc" attributes_t.c
    done
}

# As version 2 of the Rust SGX SDK builds: with its own copies of Intel's headers, and its own runtime.
other_runtime() {
    mkdir headers
    cp "$sdk"/include/sgx_*.h headers
    echo 'enclave { trusted { public void root([in, string] char *text); };
        untrusted { void bare(void); int full([out] int *number); }; };' >e.edl
    "$edger8r" --trusted e.edl
    gcc -c -O0 -nostdinc -Iheaders "-I$sdk/include/tlibc" e_t.c
    nm -u e_t.o >needed
    grep -w sgx_ocall needed
    [[ $(<needed) != *nsgx_* ]]
}

"$2"
