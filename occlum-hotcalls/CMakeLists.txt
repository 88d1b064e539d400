# What Occlum needs beyond the stock SDK. docs/occlum.md is the user's side of it.

nsgx_stage_files(include include/sgx_interrupt.h include/sgx_occlum_utils.edl)

target_sources(sgx_trts PRIVATE trusted/threads.c)
target_include_directories(sgx_trts PRIVATE include)

add_library(nsgx_occlum_app OBJECT app/threads.cpp)
target_link_libraries(nsgx_occlum_app PRIVATE nsgx_backend)
target_sources(sgx_urts_static PRIVATE $<TARGET_OBJECTS:nsgx_occlum_app>)

# The tools behind `occlum build` link this name.
nsgx_stage_link(lib64/libsgx_urts_sim_with_se_event.a libsgx_urts.a)
