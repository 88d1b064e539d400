add_library(nsgx_edger8r STATIC
    attributes.cpp check.cpp depfile.cpp emit_header.cpp emit_trusted.cpp emit_untrusted.cpp generate.cpp
    compartments.cpp emit_gates.cpp hot_list.cpp imports.cpp lexer.cpp marshalling.cpp model.cpp parser.cpp preprocessor.cpp emit_rust.cpp rust_types.cpp)
target_link_libraries(nsgx_edger8r PUBLIC nsgx_support)
# The tool runs for milliseconds; the time that counts is the time to compile it.
target_compile_options(nsgx_edger8r PRIVATE -Og)

add_executable(sgx_edger8r main.cpp)
target_link_libraries(sgx_edger8r PRIVATE nsgx_edger8r)
nsgx_stage_target(bin/x64 sgx_edger8r)
