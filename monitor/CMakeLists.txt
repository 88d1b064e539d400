find_package(Threads REQUIRED)
include(../cmake/BearSSL.cmake)

add_subdirectory(quoting)

add_library(nsgx_monitor STATIC account.cpp attestation.cpp blueprint.cpp cell_files.cpp cell_process.cpp channel.cpp
    hosted_enclave.cpp key_export.cpp keys.cpp leaves.cpp monitor.cpp platform.cpp root_key.cpp session.cpp service/installation.cpp
    service/memory_meter.cpp service/options.cpp service/service.cpp service/thread_gate.cpp shared_file.cpp cloning/snapshots.cpp
    compartments.cpp regions/peer_regions.cpp)
target_link_libraries(nsgx_monitor PUBLIC nsgx_measure nsgx_cell_code nsgx_quoting Threads::Threads
    PRIVATE "${NSGX_LIBBEARSSL}")
target_include_directories(nsgx_monitor SYSTEM PRIVATE "${NSGX_BEARSSL_HEADERS}")

add_executable(nsgx-monitor main.cpp)
target_link_libraries(nsgx-monitor PRIVATE nsgx_monitor)
# As for nsgx-run: loading the C++ library would be a good part of every program's start.
target_link_options(nsgx-monitor PRIVATE -static-libstdc++ -static-libgcc)
add_dependencies(nsgx-monitor nsgx-cell)
nsgx_stage_target(libexec nsgx-monitor)
nsgx_stage_files(share/systemd service/nestedsgx.service service/nestedsgx.socket)
