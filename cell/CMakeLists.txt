find_package(PkgConfig REQUIRED)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)

add_executable(nsgx_filter_generator filter_generator.c)
target_link_libraries(nsgx_filter_generator PRIVATE nsgx_headers PkgConfig::SECCOMP)
target_compile_definitions(nsgx_filter_generator PRIVATE _GNU_SOURCE)
add_custom_command(OUTPUT allowed_calls.inc COMMAND nsgx_filter_generator allowed_calls.inc
    DEPENDS nsgx_filter_generator)

# No C library, no thread pointer and no vector register: see cell.h.
add_library(nsgx_freestanding INTERFACE)
target_link_libraries(nsgx_freestanding INTERFACE nsgx_headers)
target_compile_definitions(nsgx_freestanding INTERFACE _GNU_SOURCE)
target_compile_options(nsgx_freestanding INTERFACE $<$<COMPILE_LANGUAGE:C>:-O2 -ffreestanding -mgeneral-regs-only
    -fno-stack-protector -fno-stack-clash-protection -fcf-protection=none -fno-sanitize=all -fvisibility=hidden
    -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE>)
target_link_options(nsgx_freestanding INTERFACE -nostdlib -static -fno-sanitize=all
    LINKER:-z,noexecstack,--build-id=none)

# The runtime is one block of code that the monitor puts into each cell, at an address of the app's choice.
add_executable(nsgx_cell_runtime switch.S cmac.S memory.S commands.c driver.c interrupts.c key_cache.c leaves.c lock.c
    mailbox.c main.c pages.c protection_keys.c sandbox.c threads.c transitions.c traps.c allowed_calls.inc
    compartments.c files.c cloning/heap.c cloning/hold.c cloning/snapshot.c cloning/sources.c regions/regions.c)
# The block cannot grow (abi/launch.h), so what only makes system calls is compiled for size.
set_source_files_properties(main.c pages.c sandbox.c threads.c files.c cloning/heap.c cloning/snapshot.c
    cloning/sources.c regions/regions.c PROPERTIES COMPILE_OPTIONS -Os)
target_link_libraries(nsgx_cell_runtime PRIVATE nsgx_freestanding)
target_include_directories(nsgx_cell_runtime PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_options(nsgx_cell_runtime PRIVATE -fuse-ld=bfd "LINKER:--no-relax,-T,${CMAKE_CURRENT_SOURCE_DIR}/runtime.ld")
set_target_properties(nsgx_cell_runtime PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/runtime.ld")
add_custom_command(OUTPUT runtime.bin
    COMMAND "${CMAKE_OBJCOPY}" -O binary -j .text $<TARGET_FILE:nsgx_cell_runtime> runtime.bin
    DEPENDS nsgx_cell_runtime)

add_library(nsgx_cell_code STATIC embedded.S runtime.bin)
set_source_files_properties(embedded.S PROPERTIES OBJECT_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/runtime.bin"
    COMPILE_DEFINITIONS "RUNTIME_FILE=\"${CMAKE_CURRENT_BINARY_DIR}/runtime.bin\"")
# A compiler cache cannot see into .incbin.
set_target_properties(nsgx_cell_code PROPERTIES ASM_COMPILER_LAUNCHER "")

add_executable(nsgx-cell boot.c memory.S)
target_link_libraries(nsgx-cell PRIVATE nsgx_freestanding)
target_link_options(nsgx-cell PRIVATE -fuse-ld=bfd LINKER:--no-relax,-Ttext-segment=0x0ff000000000)
nsgx_stage_target(libexec nsgx-cell)
