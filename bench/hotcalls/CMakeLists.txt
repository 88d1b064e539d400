nsgx_add_enclave(hotcalls_enclave EDL hot_bench.edl SOURCES enclave.c)
nsgx_benchmark(hotcalls SOURCES main.cpp ENCLAVES hotcalls_enclave)
