nsgx_add_enclave(cloning_enclave EDL cloning_bench.edl SOURCES enclave.c CONFIG enclave.xml CLONEABLE)
nsgx_benchmark(cloning SOURCES cloning.cpp ../growth/usage.cpp ENCLAVES cloning_enclave)
