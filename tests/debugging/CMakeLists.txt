# Other people's tools on an app and its enclave: gdb, perf, the sanitizers and Valgrind.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_compile_options(-O0 -g2 $<$<C_COMPILER_ID:Clang>:-gdwarf-4>)
nsgx_add_enclave(subject EDL subject.edl SOURCES enclave.c)
nsgx_add_enclave(cloneable_subject EDL subject.edl SOURCES enclave.c CLONEABLE)
add_executable(subject_app app.c)
nsgx_link_enclave(subject_app subject)
nsgx_add_program(subject_program SOURCES program.c DEBUG KEY "${PROJECT_SOURCE_DIR}/data/sealing/signing-key.pem")

foreach(enclave IN ITEMS rooms keyless_rooms)
    nsgx_add_enclave(${enclave} EDL rooms.edl SOURCES rooms.c)
    nsgx_add_compartment(${enclave} hall SOURCES hall.c)
    nsgx_add_compartment(${enclave} study SOURCES study.c)
endforeach()
include(../compartments/stand_in/StandIn.cmake)
stand_in_for_keys(keyless_rooms)
add_executable(rooms_app rooms_app.c)
nsgx_link_enclave(rooms_app rooms)

set(environment "TEST_SDK=${NestedSGX_SDK_DIR}" "TEST_PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}"
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/programs")
foreach(part IN ITEMS gdb compartments.StandIn perf checkers complaints)
    add_test(NAME Debugging.${part} COMMAND Python3::Interpreter -B -m unittest --verbose test_${part}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(Debugging.${part} PROPERTIES TIMEOUT 240 ENVIRONMENT "${environment}")
endforeach()

add_test(NAME Debugging.compartments.WithKeys COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/emulator/with_keys.py"
    --kernel "${NestedSGX_SDK_DIR}/../guest-kernel" --run env -C "${CMAKE_CURRENT_SOURCE_DIR}" ${environment}
    $<TARGET_FILE:Python3::Interpreter> -B -m unittest --verbose test_compartments.WithKeys)
set_tests_properties(Debugging.compartments.WithKeys PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
