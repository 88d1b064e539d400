# Runs the tests of the crates in rust/.
include(Cargo.cmake)
if(NOT cargo)
    add_test(NAME Rust.Crates COMMAND "${CMAKE_COMMAND}" -E echo "skipped: there is no cargo ${cargo_needed} or newer")
    set_tests_properties(Rust.Crates PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped: ")
    add_custom_target(rust_lint COMMAND "${CMAKE_COMMAND}" -E echo "skipped: there is no cargo ${cargo_needed} or newer")
    return()
endif()

# Ahead of the tests, whose time limit it would use up. If it fails, as it does offline, they say why.
add_custom_target(rust_crates ALL
    COMMAND ${run_cargo} test --quiet --locked --no-run || "${CMAKE_COMMAND}" -E true
    COMMENT "Building the Rust crates" VERBATIM)
add_custom_target(rust_lint
    COMMAND ${run_cargo} fmt --all --check
    COMMAND ${run_cargo} clippy --quiet --locked --all-targets -- --deny warnings VERBATIM)

add_test(NAME Rust.Crates COMMAND ${run_cargo} test --locked --no-fail-fast)
add_test(NAME Rust.OutsideProject
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/outside_test.sh" "${cargo}" "${NestedSGX_SDK_DIR}" "${cargo_workspace}")
set_tests_properties(Rust.Crates Rust.OutsideProject PROPERTIES TIMEOUT 300)
