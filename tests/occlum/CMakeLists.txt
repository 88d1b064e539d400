find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)

nsgx_add_enclave(library_os EDL library_os.edl SOURCES tasks.c programs.S services.c CONFIG config.xml)
# The handlers start with the program's FS and vector registers.
set_source_files_properties(tasks.c PROPERTIES COMPILE_OPTIONS "-fno-stack-protector;-mgeneral-regs-only")

# Occlum's PAL links urts statically. Taking all of the archive first leaves nothing for the shared library.
nsgx_test(occlum_test SOURCES occlum_test.cpp ENCLAVES library_os LIBRARIES OpenSSL::Crypto)
target_link_options(occlum_test PRIVATE
    "LINKER:--whole-archive,${NestedSGX_SDK_DIR}/lib64/libsgx_urts.a,--no-whole-archive")

add_executable(occlum_plain_app plain_app.c)
target_include_directories(occlum_plain_app PRIVATE "${NestedSGX_SDK_DIR}/include")
# Cargo links Occlum's sefs-cli in this order, so the archive can take nothing from the C library's own archives.
# There, Rust's std is what brings in the loader.
target_link_libraries(occlum_plain_app PRIVATE -nodefaultlibs -Wl,--no-as-needed -l:ld-linux-x86-64.so.2 gcc_s m c
    "${NestedSGX_SDK_DIR}/lib64/libsgx_urts_sim_with_se_event.a" stdc++)
add_dependencies(occlum_test occlum_plain_app)
target_compile_definitions(occlum_test PRIVATE PLAIN_APP="$<TARGET_FILE:occlum_plain_app>")

# Something with urts in it that needs a library which the loader cannot find.
add_library(sgx_lost SHARED plain_app.c)
add_library(occlum_lost_pal MODULE plain_app.c)
foreach(target sgx_lost occlum_lost_pal)
    target_include_directories(${target} PRIVATE "${NestedSGX_SDK_DIR}/include")
endforeach()
target_link_libraries(occlum_lost_pal PRIVATE -Wl,--no-as-needed sgx_lost "${NestedSGX_SDK_DIR}/lib64/libsgx_urts.a" stdc++)
set_target_properties(occlum_lost_pal PROPERTIES SKIP_BUILD_RPATH ON)
add_test(NAME occlum_info COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/info_test.sh" "${NestedSGX_SDK_DIR}/bin/nsgx"
    "$<TARGET_PROPERTY:library_os,NSGX_SIGNED_FILE>" $<TARGET_FILE:occlum_plain_app> $<TARGET_FILE:occlum_lost_pal>)
