# Installing, packages, `nsgx new`, and the help and manual page of every tool.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(parts tools new)
cmake_path(GET NestedSGX_SDK_DIR PARENT_PATH sdk_build)
if(EXISTS "${sdk_build}/CPackConfig.cmake")
    list(APPEND parts prefix packages)
endif()
set(environment "PYTHONPATH=${PROJECT_SOURCE_DIR}/programs" "TEST_SDK=${NestedSGX_SDK_DIR}"
    "TEST_PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}" "TEST_VERSION=${NestedSGX_VERSION}")
foreach(part IN LISTS parts)
    add_test(NAME Install.${part} COMMAND Python3::Interpreter -B -m unittest --verbose test_${part}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(Install.${part} PROPERTIES TIMEOUT 240 ENVIRONMENT "${environment}")
endforeach()
