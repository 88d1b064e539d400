add_executable(nsgx-cc main.cpp command_line.cpp program.cpp toolchain.cpp)
target_link_libraries(nsgx-cc PRIVATE nsgx_support nsgx_program_policy nsgx_image)
nsgx_stage_target(bin nsgx-cc)
nsgx_stage_link(bin/nsgx-c++ nsgx-cc)
