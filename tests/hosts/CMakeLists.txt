# Language runtimes as apps. Each host checks its own results, and exits with a message if one is wrong.
nsgx_add_enclave(hosted_enclave EDL hosted.edl SOURCES enclave.c)
get_target_property(enclave hosted_enclave NSGX_SIGNED_FILE)

function(add_host_test name)
    foreach(mode isolated shared)
        add_test(NAME Hosts.${name}/${mode} COMMAND ${ARGN} "${enclave}")
        set_tests_properties(Hosts.${name}/${mode} PROPERTIES TIMEOUT 120
            SKIP_REGULAR_EXPRESSION "^skipped: " FAIL_REGULAR_EXPRESSION "nsgx: "
            ENVIRONMENT "NSGX_MODE=${mode};NSGX_HOST_MEMORY=;NSGX_LOG=;NSGX_MONITOR=on-demand;NSGX_STATE_DIR=${CMAKE_CURRENT_BINARY_DIR}/state")
    endforeach()
endfunction()

find_package(Python3 REQUIRED)
add_host_test(Python "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/host.py" $<TARGET_FILE:NestedSGX::urts>)

find_program(GO go)
if(NOT GO)
    add_host_test(Go "${CMAKE_COMMAND}" -E echo "skipped: there is no go on PATH to build a host for")
    return()
endif()

set(libraries "${NestedSGX_SDK_DIR}/lib64")
set(go "${CMAKE_COMMAND}" -E env CGO_ENABLED=1 "CC=${CMAKE_C_COMPILER}" "GOCACHE=${CMAKE_CURRENT_BINARY_DIR}/go-cache"
    "CGO_CFLAGS='-I${NestedSGX_SDK_DIR}/include' '-I${CMAKE_CURRENT_BINARY_DIR}/hosted_enclave.edge'"
    "CGO_LDFLAGS='$<TARGET_FILE:hosted_enclave_proxies>' '-L${libraries}' '-Wl,-rpath,${libraries}' -lsgx_urts"
    "${GO}")
# Go's cache does not look at C libraries, but it does link again when the program is missing.
add_custom_command(OUTPUT go_host
    COMMAND "${CMAKE_COMMAND}" -E rm -f go_host
    COMMAND ${go} build -o go_host "${CMAKE_CURRENT_SOURCE_DIR}/host.go"
    DEPENDS host.go hosted_enclave_proxies VERBATIM)
add_custom_target(hosts_go ALL DEPENDS go_host)
add_custom_target(hosts_go_vet COMMAND ${go} vet "${CMAKE_CURRENT_SOURCE_DIR}/host.go" DEPENDS go_host VERBATIM)
add_host_test(Go "${CMAKE_CURRENT_BINARY_DIR}/go_host")
