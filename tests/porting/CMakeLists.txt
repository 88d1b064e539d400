nsgx_test(porting_test SOURCES porting_test.cpp)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Compatibility.TableMatchesTheSdk COMMAND Python3::Interpreter -B
    "${CMAKE_CURRENT_SOURCE_DIR}/check_compatibility.py" "${NSGX_SOURCE_DIR}/docs/compatibility.md" "${NestedSGX_SDK_DIR}")

add_test(NAME Porting.Linkers COMMAND Python3::Interpreter -B -m unittest --verbose test_linkers
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(Porting.Linkers PROPERTIES TIMEOUT 240 ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/programs;TEST_SDK=${NestedSGX_SDK_DIR};TEST_PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}")
