find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)

function(add_files_enclave name product svn)
    configure_file(config.xml.in ${name}.xml)
    nsgx_add_enclave(${name} EDL files.edl SOURCES enclave.c CONFIG "${CMAKE_CURRENT_BINARY_DIR}/${name}.xml")
endfunction()
add_files_enclave(files_enclave 1 1)
add_files_enclave(files_newer 1 2)
add_files_enclave(files_other 2 1)

nsgx_test(files_test SOURCES api_test.cpp failure_test.cpp integrity_test.cpp ENCLAVES files_enclave
    LIBRARIES OpenSSL::Crypto)
target_link_options(files_test PRIVATE LINKER:--wrap=pwrite,--wrap=u_sgxprotectedfs_fread_node)
target_compile_definitions(files_test PRIVATE NEWER_ENCLAVE="$<TARGET_PROPERTY:files_newer,NSGX_SIGNED_FILE>"
    OTHER_ENCLAVE="$<TARGET_PROPERTY:files_other,NSGX_SIGNED_FILE>")
add_dependencies(files_test files_newer_signed files_other_signed)
if(TARGET protected-files)
    target_compile_definitions(files_test PRIVATE SAMPLE="$<TARGET_FILE:protected-files>")
    add_dependencies(files_test protected-files)
endif()
