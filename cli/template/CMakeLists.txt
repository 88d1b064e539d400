cmake_minimum_required(VERSION 3.22)
project("@NAME@" C)

find_package(NestedSGX REQUIRED)

nsgx_add_enclave(enclave EDL enclave.edl SOURCES enclave.c CONFIG enclave.xml)

add_executable(app app.c)
nsgx_link_enclave(app enclave)

# build/mrenclave: the enclave's measurement, which a verifier is told to expect.
add_custom_command(OUTPUT mrenclave
    COMMAND "${NestedSGX_SDK_DIR}/bin/x64/sgx_sign" dump -enclave enclave.signed.so -dumpfile /dev/null
        -print-mrenclave | cut -d " " -f 2 > mrenclave
    DEPENDS enclave_signed "${CMAKE_CURRENT_BINARY_DIR}/enclave.signed.so" VERBATIM)
add_custom_target(measurement ALL DEPENDS mrenclave)
