find_package(Threads REQUIRED)

# What any loader needs: a cell, its monitor, and lending.
add_library(nsgx_backend STATIC backend.cpp cell.cpp device_backend.cpp shared_backend.cpp
    keeper.cpp lender.cpp log.cpp monitor_client.cpp page_changes.cpp
    page_merge.cpp placement.cpp read_ahead.cpp service_client.cpp settings.cpp window.cpp)
target_link_libraries(nsgx_backend PUBLIC nsgx_support Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(keeper.cpp PROPERTIES COMPILE_OPTIONS "-fno-stack-protector;-fno-sanitize=all")

add_library(nsgx_urts_objects OBJECT api.cpp builtin_ocalls.cpp call.cpp call_counts.cpp call_names.cpp
    enclave_statistics.cpp cpu_features.cpp crash_report.cpp debugger.cpp debugger_frames.S perf_map.cpp
    enclave.cpp enclave_calls.cpp enclave_slots.cpp quote.cpp registry.cpp shared_heap.cpp cloning/enclave_cloning.cpp)
# A wide load of fields that were just stored one by one stalls, on the path of every call.
set_source_files_properties(call.cpp enclave_calls.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
target_link_libraries(nsgx_urts_objects PUBLIC nsgx_backend nsgx_image)

# nsgx_app_library(NAME SOVERSION): a shared library for apps. It is never unloaded, because fork
# handlers, thread destructors and the keeper all run its code.
function(nsgx_app_library name version)
    set_target_properties(${name} PROPERTIES SOVERSION ${version})
    target_link_options(${name} PRIVATE
        "LINKER:--version-script=${PROJECT_SOURCE_DIR}/urts/exports.map,-z,nodelete,--no-undefined,-Bsymbolic")
    nsgx_stage_target(lib64 ${name})
endfunction()

add_library(sgx_urts SHARED)
target_link_libraries(sgx_urts PRIVATE nsgx_urts_objects)
add_dependencies(sgx_urts nsgx-monitor nsgx-backtrace)
nsgx_app_library(sgx_urts 2)

add_library(sgx_urts_static STATIC $<TARGET_OBJECTS:nsgx_urts_objects> $<TARGET_OBJECTS:nsgx_backend>
    $<TARGET_OBJECTS:nsgx_image> $<TARGET_OBJECTS:nsgx_support>)
set_target_properties(sgx_urts_static PROPERTIES OUTPUT_NAME sgx_urts LINKER_LANGUAGE CXX)
nsgx_stage_target(lib64 sgx_urts_static)

nsgx_stage_link(lib64/libsgx_urts_sim.so libsgx_urts.so)
nsgx_stage_link(lib64/libsgx_urts_sim.a libsgx_urts.a)

# HotCalls are part of libsgx_urts, so the library that Intel's Makefiles name for them has no members.
file(CONFIGURE OUTPUT "${NSGX_SDK_DIR}/lib64/libsgx_uswitchless.a" CONTENT "!<arch>\n")

add_library(sgx_enclave_common SHARED enclave-common/api.cpp enclave-common/enclu.cpp enclave-common/raw_enclave.cpp)
target_link_libraries(sgx_enclave_common PRIVATE nsgx_backend)
nsgx_app_library(sgx_enclave_common 1)

add_library(sgx_capable_static STATIC capable.c)
target_link_libraries(sgx_capable_static PRIVATE nsgx_host)
set_target_properties(sgx_capable_static PROPERTIES OUTPUT_NAME sgx_capable)
add_library(sgx_capable SHARED $<TARGET_OBJECTS:sgx_capable_static>)
target_link_libraries(sgx_capable PRIVATE nsgx_host)
nsgx_stage_target(lib64 sgx_capable sgx_capable_static)

find_package(PkgConfig REQUIRED)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw)
add_executable(nsgx-backtrace backtrace/main.cpp)
target_link_libraries(nsgx-backtrace PRIVATE nsgx_support PkgConfig::DW)
nsgx_stage_target(libexec nsgx-backtrace)
