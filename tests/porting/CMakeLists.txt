nsgx_test(porting_test SOURCES porting_test.cpp)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Compatibility.TableMatchesTheSdk COMMAND Python3::Interpreter -B
    "${CMAKE_CURRENT_SOURCE_DIR}/check_compatibility.py" "${NSGX_SOURCE_DIR}/docs/compatibility.md" "${NestedSGX_SDK_DIR}")
