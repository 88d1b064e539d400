nsgx_add_enclave(libraries_enclave EDL workloads.edl SOURCES enclave.c workloads.c POSIX)
nsgx_benchmark(libraries SOURCES libraries.cpp workloads.c ENCLAVES libraries_enclave)
set_source_files_properties(workloads.c PROPERTIES COMPILE_OPTIONS "-fno-builtin;-U_FORTIFY_SOURCE")
