# The app's libraries that older programs link: EPID, launch control, platform services and key exchange.

set_source_files_properties(epid.c key_exchange_epid.c launch.c platform.c
    PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)

# These libraries have no internal functions, and export all that they define.
set_property(SOURCE epid.c key_exchange.c key_exchange_epid.c launch.c platform.c quote_forwarding.c
    APPEND PROPERTY COMPILE_OPTIONS -fvisibility=default)

add_library(sgx_epid SHARED epid.c)
add_library(sgx_launch SHARED launch.c)
add_library(sgx_platform SHARED platform.c)
set_target_properties(sgx_epid sgx_launch sgx_platform PROPERTIES SOVERSION 1)

# Intel's soname for this one has no number. It finds libsgx_quote_ex beside itself.
add_library(sgx_uae_service SHARED epid.c launch.c platform.c quote_forwarding.c)
target_link_libraries(sgx_uae_service PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(sgx_uae_service PROPERTIES BUILD_RPATH "$ORIGIN")

nsgx_edl_header(sgx_platform sgx_tae_service untrusted)
nsgx_edl_header(sgx_uae_service sgx_tae_service untrusted)

foreach(library sgx_epid sgx_launch sgx_platform sgx_uae_service)
    target_link_libraries(${library} PRIVATE nsgx_host)
    nsgx_stage_target(lib64 ${library})
    nsgx_stage_link(lib64/lib${library}_sim.so lib${library}.so)
endforeach()

add_library(sgx_ukey_exchange STATIC key_exchange.c key_exchange_epid.c)
target_link_libraries(sgx_ukey_exchange PRIVATE nsgx_host)
nsgx_stage_target(lib64 sgx_ukey_exchange)
