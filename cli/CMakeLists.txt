add_executable(nsgx main.cpp info.cpp)
target_link_libraries(nsgx PRIVATE nsgx_backend)
nsgx_stage_target(bin nsgx)
