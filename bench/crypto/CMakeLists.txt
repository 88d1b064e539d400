find_package(OpenSSL 3 REQUIRED)

nsgx_add_enclave(crypto_bench_enclave EDL crypto_bench.edl SOURCES enclave.c)
nsgx_benchmark(crypto SOURCES app.cpp ENCLAVES crypto_bench_enclave LIBRARIES OpenSSL::Crypto)
