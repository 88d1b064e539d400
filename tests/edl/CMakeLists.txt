nsgx_add_enclave(edl_enclave EDL attributes.edl SOURCES enclave.c callees.c scenarios.c CONFIG config.xml)
# Optimised, because that is when a compiler might drop a store to padding.
target_compile_options(edl_enclave PRIVATE -O2)
target_compile_definitions(edl_enclave PRIVATE IN_ENCLAVE)

nsgx_test(edl_test SOURCES attributes_test.cpp hostile_test.cpp callees.c scenarios.c ENCLAVES edl_enclave)

foreach(name options depfile compiles other_runtime)
    add_test(NAME EdlTool.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tool_test.sh" "${NestedSGX_SDK_DIR}" ${name})
endforeach()
