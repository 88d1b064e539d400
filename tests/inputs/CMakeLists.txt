find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(topic saved_forms limits failed_writes folder_names)
    add_test(NAME Inputs.${topic} COMMAND Python3::Interpreter -B -m unittest test_${topic}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(Inputs.${topic} PROPERTIES TIMEOUT 120 ENVIRONMENT "NSGX_SDK=${NestedSGX_SDK_DIR}")
endforeach()
