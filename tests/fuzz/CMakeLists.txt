# libFuzzer programs for our own parsers. `./dev.sh fuzz` runs them; as tests they replay their seeds, and the
# inputs in corpus/. Like tests/unit, they belong to the SDK's own build.
add_library(fuzz_driver OBJECT driver.cpp)
target_link_libraries(fuzz_driver PUBLIC nsgx_support unit_support)
target_compile_definitions(fuzz_driver PUBLIC NSGX_SOURCE="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_driver PUBLIC -Wno-missing-field-initializers)
target_link_options(fuzz_driver PUBLIC -fsanitize=fuzzer)

# nsgx_fuzzer(NAME LIBRARY...): the program fuzz_NAME, from NAME.cpp.
function(nsgx_fuzzer name)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_driver ${ARGN})
    add_dependencies(host_tests fuzz_${name})
    add_test(NAME fuzz.${name} COMMAND fuzz_${name} -runs=0 "${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name}")
    set_tests_properties(fuzz.${name} PROPERTIES TIMEOUT 120)
endfunction()

nsgx_fuzzer(edl nsgx_edger8r)
nsgx_fuzzer(image nsgx_signer)
nsgx_fuzzer(monitor nsgx_monitor nsgx_signer)

nsgx_fuzzer(aesm nsgx_aesm_calls nsgx_monitor)
target_sources(fuzz_aesm PRIVATE ../../aesm-shim/quote_ex.c)

nsgx_fuzzer(quote nsgx_verifier synthetic_amd)
target_link_options(fuzz_quote PRIVATE LINKER:--wrap=EVP_DigestVerify,--wrap=X509_verify_cert)

# enclave_code(NAME FIRST_HEADER SOURCE...): code of tlibs/, compiled for the host so that sanitizers see it.
function(enclave_code name first_header)
    list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/tlibs/" OUTPUT_VARIABLE sources)
    add_library(${name} OBJECT ${sources})
    target_link_libraries(${name} PRIVATE nsgx_host)
    target_compile_options(${name} PRIVATE -include "${CMAKE_CURRENT_SOURCE_DIR}/${first_header}")
endfunction()

get_target_property(sources sgx_tprotected_fs SOURCES)
list(FILTER sources INCLUDE REGEX "\\.c$")
list(TRANSFORM sources PREPEND files/)
enclave_code(protected_file_code protected_file_enclave.h ${sources})
nsgx_edl_header(protected_file_code sgx_tprotected_fs trusted)
foreach(ocall exclusive_file_open check_if_file_exists fread_node fwrite_node fclose fflush remove
        recovery_file_open fwrite_recovery_node do_file_recovery)
    target_compile_definitions(protected_file_code PRIVATE u_sgxprotectedfs_${ocall}=ocall_${ocall})
endforeach()
nsgx_fuzzer(protected_file protected_file_code sgx_uprotected_fs)
target_sources(fuzz_protected_file PRIVATE protected_file_enclave.c)
nsgx_edl_header(fuzz_protected_file sgx_tprotected_fs untrusted)

enclave_code(policy_code policy_state.h posix/addresses.c posix/environment.c posix/names.c posix/places.c
    posix/roots.c)
target_compile_definitions(policy_code PUBLIC _GNU_SOURCE)
nsgx_fuzzer(policy nsgx_program_policy policy_code)
target_sources(fuzz_policy PRIVATE policy_enclave.c)
# Those files also call parts of the layer that judging never reaches. If it does, the loader names the function.
target_link_libraries(fuzz_policy PRIVATE -Wl,--unresolved-symbols=ignore-in-object-files,-z,lazy)

set_source_files_properties(policy_enclave.c protected_file_enclave.c PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
