find_package(Python3 REQUIRED)

add_library(compartments_harness STATIC harness.c)
target_link_libraries(compartments_harness PUBLIC NestedSGX::urts)

nsgx_add_enclave(pkeys_enclave EDL pkeys.edl SOURCES pkeys_enclave.c CONFIG pkeys.xml)
add_executable(pkeys_test pkeys_test.c)
nsgx_link_enclave(pkeys_test pkeys_enclave)
target_link_libraries(pkeys_test PRIVATE compartments_harness)
add_test(NAME compartments.pkeys_absent COMMAND pkeys_test without-keys)
set_tests_properties(compartments.pkeys_absent PROPERTIES
    ENVIRONMENT "NSGX_MONITOR=on-demand;NSGX_STATE_DIR=${CMAKE_CURRENT_BINARY_DIR}/state")

# All that needs protection keys is one test, since under emulation each test would cost a boot.
set(commands --run $<TARGET_FILE:pkeys_test>)
add_test(NAME compartments.with_keys COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/emulator/with_keys.py"
    --kernel "${NestedSGX_SDK_DIR}/../guest-kernel" ${commands})
set_tests_properties(compartments.with_keys PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 PROCESSORS 2)
