# find_package(NestedSGX) gives:
#
#   nsgx_add_enclave(), nsgx_link_enclave()    see NestedSGXEnclave.cmake
#   nsgx_add_compartment()                     see NestedSGXCompartment.cmake
#   nsgx_add_program()                         see NestedSGXProgram.cmake
#   NestedSGX::urts                            libsgx_urts and the SDK's headers, for an app
#   NestedSGX::verify and others               see NestedSGXAttestation.cmake
#   NestedSGX_SDK_DIR                          the SDK's top folder

if(CMAKE_VERSION VERSION_LESS 3.22)
    set(NestedSGX_FOUND FALSE)
    set(NestedSGX_NOT_FOUND_MESSAGE "NestedSGX needs CMake 3.22 or newer")
    return()
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# In two steps: this folder may have been reached by a link, and REAL_PATH drops ".." before it follows one.
file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" NestedSGX_SDK_DIR)
file(REAL_PATH "${NestedSGX_SDK_DIR}/../../.." NestedSGX_SDK_DIR)
set_property(GLOBAL PROPERTY NSGX_SDK_DIR "${NestedSGX_SDK_DIR}")

if(NOT TARGET NestedSGX::urts)
    add_library(NestedSGX::urts SHARED IMPORTED GLOBAL)
    set_target_properties(NestedSGX::urts PROPERTIES
        IMPORTED_LOCATION "${NestedSGX_SDK_DIR}/lib64/libsgx_urts.so.2"
        IMPORTED_SONAME libsgx_urts.so.2
        INTERFACE_INCLUDE_DIRECTORIES "${NestedSGX_SDK_DIR}/include"
        INTERFACE_LINK_DIRECTORIES "${NestedSGX_SDK_DIR}/lib64")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/NestedSGXEnclave.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/NestedSGXCompartment.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/NestedSGXProgram.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/NestedSGXAttestation.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/NestedSGXOpenSSL.cmake")
cmake_policy(POP)
