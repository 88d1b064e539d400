enable_language(ASM)
include(../../tests/bare/bare.cmake)

nsgx_add_enclave(leaves_enclave EDL leaves.edl SOURCES enclave.c CONFIG enclave.xml)
nsgx_benchmark(leaves SOURCES leaves.cpp ENCLAVES leaves_enclave)
add_bare_enclave(bench_leaves)

bench_sign(bench_leaves "${NestedSGX_SDK_DIR}" leaves_enclave least 1 0x10000 0x10000)
bench_sign(bench_leaves "${NestedSGX_SDK_DIR}" leaves_enclave more_heap 1 0x10000 0x20010000)
bench_sign(bench_leaves "${NestedSGX_SDK_DIR}" leaves_enclave more_stack 1 0x810000 0x10000)
