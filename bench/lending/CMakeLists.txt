nsgx_add_enclave(lending_bench EDL lending_bench.edl SOURCES enclave.c passes.c)
nsgx_benchmark(lending SOURCES app.cpp passes.c ENCLAVES lending_bench)
