find_package(OpenSSL REQUIRED)
include(../bare/bare.cmake)

# probe_variant(NAME TAG=VALUE...): the probe enclave under that configuration.
function(probe_variant name)
    list(TRANSFORM ARGN REPLACE "(.*)=(.*)" "  <\\1>\\2</\\1>\n")
    list(JOIN ARGN "" tags)
    set(config "${CMAKE_CURRENT_BINARY_DIR}/${name}.xml")
    file(CONFIGURE OUTPUT "${config}" CONTENT "<EnclaveConfiguration>\n${tags}</EnclaveConfiguration>\n")
    nsgx_add_enclave(${name} EDL probe.edl SOURCES probe_calls.c probe_faults.c probe_memory.c CONFIG "${config}")
    target_include_directories(${name} PRIVATE "${NSGX_SOURCE_DIR}")
    set(variants ${variants} ${name} PARENT_SCOPE)
endfunction()

set(small StackMaxSize=0x20000 HeapMaxSize=0x4000000)
probe_variant(probe ${small} TCSNum=8 TCSPolicy=1 MiscSelect=0 ReservedMemMaxSize=0x10000)
probe_variant(probe_bound ${small} TCSNum=2 TCSPolicy=0 DisableDebug=0)
probe_variant(probe_release_only ${small} TCSNum=1 DisableDebug=1)
probe_variant(probe_ranged ${small} TCSNum=1 EnableKSS=1 EnclaveImageAddress=0x210000000000
    ELRangeStartAddress=0x200000000000 ELRangeSize=0x200000000000)
probe_variant(probe_dynamic MiscSelect=1 EnableAEXNotify=1 TCSNum=2 TCSMinPool=1 TCSMaxNum=6 StackMinSize=0x2000
    StackMaxSize=0x80000 HeapMinSize=0x10000 HeapInitSize=0x20000 HeapMaxSize=0x8000000 UserRegionSize=0x1000000
    ReservedMemMinSize=0x1000 ReservedMemInitSize=0x1000 ReservedMemMaxSize=0x100000)

nsgx_test(runtime_test ENCLAVES ${variants} LIBRARIES OpenSSL::Crypto sgx_enclave_common sgx_capable
    SOURCES calls_test.cpp isolation_test.cpp processes_test.cpp faults_test.cpp enclu_test.cpp loader_test.cpp
        loader_code.S)
target_include_directories(runtime_test PRIVATE "${NSGX_SOURCE_DIR}")
add_bare_enclave(runtime_test)
target_compile_definitions(runtime_test PRIVATE SIGNING_KEY="${CMAKE_BINARY_DIR}/nsgx-development-key.pem")

if(TARGET hello)
    add_test(NAME samples.hello COMMAND hello tests)
    set_tests_properties(samples.hello PROPERTIES ENVIRONMENT NSGX_MODE=isolated
        PASS_REGULAR_EXPRESSION "Hello, tests, from inside.*The app cannot read")
endif()
