include(Cases.cmake)

nsgx_test(libc_test SOURCES libc_test.cpp)
add_case_enclave(libc_test libc_enclave POSIX
    SOURCES enclave/string_cases.c enclave/thread_cases.c enclave/musl_cases.c enclave/clock.c)
add_case_enclave(libc_test libc_port SOURCES enclave/port_cases.c)
foreach(size tiny small huge)
    add_case_enclave(libc_test libc_${size}_heap POSIX CONFIG enclave/${size}.xml
        SOURCES enclave/heap_cases.c enclave/ecall_cases.c)
endforeach()
nsgx_link_enclave(libc_test libc_port)

if(TARGET sqlite)
    target_compile_definitions(libc_test PRIVATE SQLITE_SAMPLE="$<TARGET_FILE:sqlite>")
    add_dependencies(libc_test sqlite)
endif()
