# libsgx_tkey_exchange, libsgx_tswitchless, and the functions that older programs expect in libsgx_tservice.

add_library(sgx_tkey_exchange STATIC exchanges.c key_exchange.c)
target_link_libraries(sgx_tkey_exchange PRIVATE nsgx_tlibc_headers)
nsgx_edl_header(sgx_tkey_exchange sgx_tkey_exchange trusted)
nsgx_stage_target(lib64 sgx_tkey_exchange)

add_library(nsgx_platform_services OBJECT platform_services.c)
target_link_libraries(nsgx_platform_services PRIVATE nsgx_tlibc_headers)
target_compile_options(nsgx_platform_services PRIVATE -Wno-unused-parameter)
target_sources(sgx_tservice PRIVATE $<TARGET_OBJECTS:nsgx_platform_services>)

add_library(sgx_tswitchless STATIC switchless_workers.c)
target_link_libraries(sgx_tswitchless PRIVATE nsgx_tlibc_headers)
nsgx_edl_header(sgx_tswitchless sgx_tswitchless trusted)
nsgx_stage_target(lib64 sgx_tswitchless)
