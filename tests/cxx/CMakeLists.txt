include(../libc/Cases.cmake)

nsgx_test(cxx_test SOURCES cxx_test.cpp)
add_case_enclave(cxx_test cxx_enclave CONFIG ../libc/enclave/small.xml
    SOURCES enclave/language_cases.cpp enclave/library_cases.cpp enclave/thread_cases.cpp
        ../libc/enclave/clock.c)
set_target_properties(cxx_enclave PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
nsgx_link_enclave(cxx_test cxx_enclave)
target_compile_definitions(cxx_test PRIVATE DEVELOPMENT_KEY="${CMAKE_BINARY_DIR}/nsgx-development-key.pem")

if(TARGET words)
    target_compile_definitions(cxx_test PRIVATE WORDS_SAMPLE="$<TARGET_FILE:words>")
    add_dependencies(cxx_test words)
endif()
