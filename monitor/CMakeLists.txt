find_package(Threads REQUIRED)

add_subdirectory(quoting)

add_library(nsgx_monitor STATIC attestation.cpp blueprint.cpp cell_files.cpp cell_process.cpp channel.cpp keys.cpp
    platform.cpp root_key.cpp session.cpp)
target_link_libraries(nsgx_monitor PUBLIC nsgx_measure nsgx_cell_code nsgx_quoting Threads::Threads)

add_executable(nsgx-monitor main.cpp)
target_link_libraries(nsgx-monitor PRIVATE nsgx_monitor)
add_dependencies(nsgx-monitor nsgx-cell)
nsgx_stage_target(libexec nsgx-monitor)
