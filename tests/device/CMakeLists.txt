find_package(Threads REQUIRED)

add_executable(stand_in stand_in.cpp driver_model.cpp ../support/scratch.cpp)
target_include_directories(stand_in PRIVATE ..)

nsgx_add_enclave(visited EDL visit.edl SOURCES enclave.c)
add_executable(visitor visitor.c)
nsgx_link_enclave(visitor visited)
target_link_libraries(visitor PRIVATE Threads::Threads)

# device_test(NAME [PRINTS regex] [ENVIRONMENT NAME=VALUE...] COMMAND word...)
function(device_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PRINTS" "ENVIRONMENT;COMMAND")
    add_test(NAME Device.${name} COMMAND ${arg_COMMAND})
    set_tests_properties(Device.${name} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77
        ENVIRONMENT "NSGX_LOG=;NSGX_HOST_MEMORY=;NSGX_REQUIRE=;NSGX_ROOT=simulated;${arg_ENVIRONMENT}")
    if(arg_PRINTS)
        set_tests_properties(Device.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${arg_PRINTS}")
    endif()
endfunction()

set(visitor $<TARGET_FILE:visitor>)
set(nsgx "${NestedSGX_SDK_DIR}/bin/nsgx")
device_test(ThreadsKeepTheirStateAcrossLeaves COMMAND stand_in ${visitor} PRINTS "status 0, 1 created, 1 removed")
device_test(InfoSaysWhatItCannotVouchFor COMMAND stand_in "${nsgx}" info
    PRINTS "has not run on SEV-SNP hardware.*level `none`.*Cannot vouch for")

device_test(AMissingDeviceIsNamed COMMAND visitor ENVIRONMENT NSGX_MODE=device "NSGX_DEVICE=${CMAKE_CURRENT_BINARY_DIR}/absent"
    PRINTS "cannot open .*/absent: No such file or directory .errno 2.. load the NestedSGX driver.*gave 0x2006")
device_test(AnotherFileIsNoDevice COMMAND visitor ENVIRONMENT NSGX_MODE=device "NSGX_DEVICE=${CMAKE_CURRENT_BINARY_DIR}/cmake_install.cmake"
    PRINTS "cmake_install.cmake: Inappropriate ioctl for device .errno 25.. check that it is")
device_test(ARefusedEaddUndoesTheCreation COMMAND stand_in --refuse 2 ${visitor}
    PRINTS "cannot do EADD on .*vmpl_sgx_driver: Input/output error .errno 5.*1 created, 1 removed")
device_test(ARefusedEenterIsNamed COMMAND stand_in --refuse 4 ${visitor}
    PRINTS "cannot do EENTER on .*vmpl_sgx_driver: Input/output error .errno 5.*1 created, 1 removed")
device_test(AnotherRuntimeIsRefused COMMAND stand_in ${visitor} load "${PROJECT_SOURCE_DIR}/data/image/tiny.signed.so"
    PRINTS "cannot trap ENCLU.*0 created")
device_test(ALevelCanBeRequired COMMAND stand_in ${visitor} ENVIRONMENT NSGX_REQUIRE=process PRINTS "NSGX_MODE is device.*0 created")

device_test(TheStandInCatchesASystemCall COMMAND stand_in ${visitor} call-linux PRINTS "not the exit, with RAX 39")
device_test(TheStandInCatchesAFault COMMAND stand_in ${visitor} fault PRINTS "the enclave faulted")

# Other folders' tests, but for those in which an enclave faults, uses `syscall` or asks for a higher level.
function(device_suite name program filter)
    if(TARGET ${program})
        device_test(${name} COMMAND stand_in $<TARGET_FILE:${program}> --gtest_brief=1 "--gtest_filter=${filter}")
    endif()
endfunction()

# Once every folder has been read.
function(device_suites)
    device_suite(EdgeCalls edl_test "*")
    device_suite(CallsAndThreads runtime_test "Mode/Calls.*:Threads.*:*.ReservedMemory*:*.ACrashEnds*-*BySyscall*")
    device_suite(Processes runtime_test "Mode/Processes.*-*KillsAtRandom*")
    device_suite(Pthreads libc_test "Libc.*lock*:Libc.once*:Libc.calls_that*:Libc.*mutex*:Libc.*waits*:Libc.*thread*:Libc.*Thread*")
    device_suite(Cloning cloning_test "WithoutAProcess.*")
    device_suite(Sealing service_test "Blob.*:Key.*:Seal*:Report.*:*BothLearn*-*AnotherLevel*:SealFormat.*")
endfunction()
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}" CALL device_suites)
