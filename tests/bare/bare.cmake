# add_bare_enclave(APP): builds the enclave of bare.h, and gives APP its header and its path, BARE_ENCLAVE.
function(add_bare_enclave app)
    set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
    set(sign "${NestedSGX_SDK_DIR}/bin/x64/sgx_sign")
    set(name "${CMAKE_CURRENT_BINARY_DIR}/${app}_bare")
    add_executable(${app}_bare "${here}/entry.S" "${here}/bare.c")
    target_include_directories(${app}_bare PRIVATE "${here}/../.." "${NestedSGX_SDK_DIR}/include")
    target_compile_options(${app}_bare PRIVATE -O2 -fPIE -ffreestanding -fno-stack-protector -fcf-protection=none)
    target_link_options(${app}_bare PRIVATE -nostdlib -pie LINKER:--entry=enclave_entry,--export-dynamic)
    add_custom_command(TARGET ${app}_bare POST_BUILD
        COMMAND "${sign}" sign -enclave "${name}" -config "${here}/bare.config.xml" -out "${name}.signed.so"
            -key "${CMAKE_BINARY_DIR}/nsgx-development-key.pem" VERBATIM)
    add_dependencies(${app} ${app}_bare)
    target_include_directories(${app} PRIVATE "${here}")
    target_compile_definitions(${app} PRIVATE BARE_ENCLAVE="${name}.signed.so")
endfunction()
