set(PEER_SDK "" CACHE STRING "Another SDK, to be measured in the same way")
set(PEER_MODE SIM CACHE STRING "SIM or HW, for that SDK")

function(build_calls app sdk suffix)
    bench_build_on(${app} "${sdk}" "${suffix}" EDL calls.edl APP calls.cpp buffers.cpp ENCLAVE enclave.c)
    bench_sign(${app} "${sdk}" ${app}_enclave crowd 64 0x10000 0x4000000)
    bench_sign(${app} "${sdk}" ${app}_enclave small 1 0x40000 0x100000)
    bench_sign(${app} "${sdk}" ${app}_enclave ten_threads 10 0x40000 0x100000)
    bench_sign(${app} "${sdk}" ${app}_enclave large_heap 1 0x40000 0x10000000)
endfunction()

build_calls(bench_calls "${NestedSGX_SDK_DIR}" _sim)
nsgx_test_benchmark(calls)

if(PEER_SDK AND PEER_MODE STREQUAL "HW")
    build_calls(peer_calls "${PEER_SDK}" "")
elseif(PEER_SDK)
    build_calls(peer_calls "${PEER_SDK}" _sim)
endif()
