add_library(nsgx_tpkeys STATIC pkeys.c)
target_link_libraries(nsgx_tpkeys PRIVATE nsgx_posix_headers)
nsgx_stage_target(lib64 nsgx_tpkeys)
