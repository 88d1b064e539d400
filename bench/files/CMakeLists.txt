nsgx_add_enclave(file_speed_enclave EDL file_speed.edl SOURCES enclave.c)
nsgx_benchmark(files SOURCES main.cpp native.c ENCLAVES file_speed_enclave)
