enable_language(ASM)
include(../../tests/bare/bare.cmake)

# calls_variant(NAME TCS_COUNT HEAP_SIZE)
function(calls_variant name threads heap)
    set(config "${CMAKE_CURRENT_BINARY_DIR}/${name}.xml")
    file(CONFIGURE OUTPUT "${config}" CONTENT "<EnclaveConfiguration><TCSNum>${threads}</TCSNum>
<StackMaxSize>0x40000</StackMaxSize><HeapMaxSize>${heap}</HeapMaxSize></EnclaveConfiguration>\n")
    nsgx_add_enclave(${name} EDL calls.edl SOURCES enclave.c CONFIG "${config}")
endfunction()

calls_variant(calls_crowd 64 0x100000)
calls_variant(calls_small 1 0x100000)
calls_variant(calls_small_ten 10 0x100000)
calls_variant(calls_medium 1 0x10000000)
calls_variant(calls_large 1 0x100000000)

nsgx_benchmark(calls SOURCES calls.cpp floors.cpp usage.cpp
    ENCLAVES calls_crowd calls_small calls_small_ten calls_medium calls_large)
add_bare_enclave(bench_calls)
