find_package(Python3 REQUIRED)

add_library(compartments_harness STATIC harness.c)
target_link_libraries(compartments_harness PUBLIC NestedSGX::urts)

nsgx_add_enclave(pkeys_enclave EDL pkeys.edl SOURCES pkeys_enclave.c pkeys_filter.c CONFIG pkeys.xml POSIX)
add_executable(pkeys_test pkeys_test.c)
nsgx_link_enclave(pkeys_test pkeys_enclave)
target_link_libraries(pkeys_test PRIVATE compartments_harness)
add_test(NAME compartments.pkeys_absent COMMAND pkeys_test without-keys)

foreach(house IN ITEMS house keyless_house)
    nsgx_add_enclave(${house} EDL house.edl SOURCES house.c house_guards.c CONFIG house.xml POSIX)
    nsgx_add_compartment(${house} intruder SOURCES intruder.c intruder_jumps.S)
    nsgx_add_compartment(${house} vault SOURCES vault.c)
    nsgx_add_compartment(${house} scribe SOURCES scribe.cpp)
    nsgx_add_compartment(${house} warden SOURCES warden.c)
endforeach()
include(stand_in/StandIn.cmake)
stand_in_for_keys(keyless_house)
foreach(target IN ITEMS pkeys_enclave house house_intruder keyless_house keyless_house_intruder)
    target_include_directories(${target} PRIVATE "${NSGX_SOURCE_DIR}")
endforeach()
add_executable(house_test house_test.c)
nsgx_link_enclave(house_test house)
target_link_libraries(house_test PRIVATE compartments_harness)
add_test(NAME compartments.stand_in COMMAND house_test $<TARGET_PROPERTY:keyless_house,NSGX_SIGNED_FILE>)
set_tests_properties(compartments.pkeys_absent compartments.stand_in PROPERTIES TIMEOUT 120
    ENVIRONMENT "NSGX_MONITOR=on-demand;NSGX_STATE_DIR=${CMAKE_CURRENT_BINARY_DIR}/state")

set(sample "${NSGX_SOURCE_DIR}/samples/key-and-parser")
nsgx_add_enclave(cloneable_notary EDL "${sample}/notary.edl" SOURCES "${sample}/core.c" CLONEABLE)
nsgx_add_compartment(cloneable_notary parser SOURCES "${sample}/parser.c")
nsgx_add_compartment(cloneable_notary vault SOURCES "${sample}/vault.c")

add_test(NAME compartments.tools COMMAND Python3::Interpreter -B -m unittest --verbose test_tools
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(compartments.tools PROPERTIES TIMEOUT 120
    ENVIRONMENT "TEST_SDK=${NestedSGX_SDK_DIR};TEST_BUILD=${CMAKE_CURRENT_BINARY_DIR}")

# All that needs protection keys is one test, since under emulation each test would cost a boot.
set(commands --run $<TARGET_FILE:pkeys_test> --run $<TARGET_FILE:house_test>
    --run sh "${CMAKE_CURRENT_SOURCE_DIR}/messages_test.sh" $<TARGET_FILE:house_test>
    $<TARGET_PROPERTY:house,NSGX_SIGNED_FILE> $<TARGET_PROPERTY:cloneable_notary,NSGX_SIGNED_FILE>)
if(TARGET key_and_parser)
    list(APPEND commands --run sh "${CMAKE_CURRENT_SOURCE_DIR}/sample_test.sh" $<TARGET_FILE:key_and_parser>)
endif()
if(TARGET bench_compartments)
    list(APPEND commands --run $<TARGET_FILE:bench_compartments> --quick)
endif()
add_test(NAME compartments.with_keys COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/emulator/with_keys.py"
    --kernel "${NestedSGX_SDK_DIR}/../guest-kernel" ${commands})
set_tests_properties(compartments.with_keys PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
