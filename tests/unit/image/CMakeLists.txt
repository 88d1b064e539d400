# Enclaves with one flaw each.
set(tiny_source "${PROJECT_SOURCE_DIR}/tests/data/image/tiny.S")
set(tiny_variants "")
foreach(variant PLAIN INIT_SECTION SIMULATOR TEXT_RELOCATION UNDEFINED_SYMBOL)
    add_custom_command(OUTPUT ${variant}.so DEPENDS "${tiny_source}" VERBATIM
        COMMAND "${CMAKE_C_COMPILER}" -D${variant} "${tiny_source}" -o ${variant}.so -nostdlib -shared
            -Wl,-Bsymbolic,-z,notext,-z,separate-code)
    list(APPEND tiny_variants ${variant}.so)
endforeach()

nsgx_unit_test(image_test
    SOURCES config_test.cpp load_test.cpp measure_test.cpp sgx_sign_test.cpp ${tiny_variants}
    LIBRARIES nsgx_signer)
add_dependencies(image_test sgx_sign)
target_compile_definitions(image_test PRIVATE
    SGX_SIGN="$<TARGET_FILE:sgx_sign>" TINY_VARIANTS="${CMAKE_CURRENT_BINARY_DIR}")
