find_package(Protobuf REQUIRED)

function(add_quoting_library name)
    add_library(${name} SHARED ${ARGN})
    target_link_libraries(${name} PRIVATE nsgx_host)
    target_link_options(${name} PRIVATE
        "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--no-undefined,-Bsymbolic,-z,nodelete")
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -fvisibility=default)
    set_target_properties(${name} PROPERTIES SOVERSION 1)
    nsgx_stage_target(lib64 ${name})
endfunction()

add_quoting_library(sgx_quote_ex quote_ex.c)
target_link_libraries(sgx_quote_ex PRIVATE sgx_urts)
nsgx_stage_link(lib64/libsgx_quote_ex_sim.so libsgx_quote_ex.so)

add_quoting_library(sgx_dcap_ql dcap_ql.c)
target_link_libraries(sgx_dcap_ql PRIVATE sgx_urts)

add_quoting_library(sgx_dcap_quoteverify dcap_quoteverify.cpp)
target_link_libraries(sgx_dcap_quoteverify PRIVATE nsgx_verifier)
nsgx_stage_link(lib64/libdcap_quoteprov.so libsgx_dcap_quoteverify.so)

add_library(sgx_utls STATIC utls.c)
target_link_libraries(sgx_utls PRIVATE nsgx_host)
nsgx_edl_header(sgx_utls sgx_ttls untrusted)
nsgx_stage_target(lib64 sgx_utls)

protobuf_generate_cpp(protocol_source protocol_header server/aesm.proto)
add_library(nsgx_aesm_calls OBJECT ${protocol_source} server/calls.cpp)
target_include_directories(nsgx_aesm_calls SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(nsgx_aesm_calls PUBLIC nsgx_host protobuf::libprotobuf-lite)
set_source_files_properties(${protocol_source} server/calls.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(nsgx-aesm server/connections.cpp server/listener.cpp server/main.cpp)
target_link_libraries(nsgx-aesm PRIVATE nsgx_aesm_calls nsgx_support sgx_quote_ex sgx_urts)
nsgx_stage_target(bin nsgx-aesm)
