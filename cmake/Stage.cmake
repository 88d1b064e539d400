# Assembles the relocatable SDK, in Intel's layout, under the build folder.

set(NSGX_SDK_DIR "${PROJECT_BINARY_DIR}/sgxsdk")

# nsgx_stage_target(FOLDER TARGET...): builds the targets straight into that folder of the SDK.
function(nsgx_stage_target folder)
    set_target_properties(${ARGN} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${NSGX_SDK_DIR}/${folder}"
        LIBRARY_OUTPUT_DIRECTORY "${NSGX_SDK_DIR}/${folder}"
        ARCHIVE_OUTPUT_DIRECTORY "${NSGX_SDK_DIR}/${folder}")
    if(folder MATCHES "^(bin|libexec)")
        set_property(GLOBAL APPEND PROPERTY NSGX_STAGED_PROGRAMS ${ARGN})
    endif()
endfunction()

# nsgx_stage_files(FOLDER FILE...): copies source files into that folder of the SDK.
function(nsgx_stage_files folder)
    foreach(file IN LISTS ARGN)
        cmake_path(GET file FILENAME name)
        configure_file("${file}" "${NSGX_SDK_DIR}/${folder}/${name}" COPYONLY)
        if(folder MATCHES "^(bin|libexec)")
            set_property(GLOBAL APPEND PROPERTY NSGX_STAGED_PROGRAMS "${NSGX_SDK_DIR}/${folder}/${name}")
        endif()
    endforeach()
endfunction()

# nsgx_stage_link(PATH DESTINATION): makes PATH in the SDK a relative symbolic link.
function(nsgx_stage_link path destination)
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY "${NSGX_SDK_DIR}/${folder}")
    file(CREATE_LINK "${destination}" "${NSGX_SDK_DIR}/${path}" SYMBOLIC)
endfunction()
