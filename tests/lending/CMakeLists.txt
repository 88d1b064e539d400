nsgx_add_enclave(lending_enclave EDL lending.edl SOURCES enclave.c access.c)
nsgx_test(lending_tests SOURCES lending_test.cpp model_test.cpp sharing_test.cpp access.c ENCLAVES lending_enclave)
set_source_files_properties(access.c PROPERTIES COMPILE_OPTIONS -O2)
