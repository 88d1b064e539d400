# Sets `cargo` to a Cargo that is recent enough for rust/, or to nothing, and `run_cargo` to a command that
# runs it in that workspace on the SDK under test. It builds into `cargo_folder`.
cmake_path(SET cargo_workspace NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../rust")
set(cargo_folder "${CMAKE_BINARY_DIR}/cargo")
file(STRINGS "${cargo_workspace}/Cargo.toml" cargo_needed REGEX "^rust-version")
string(REGEX MATCH "[0-9.]+" cargo_needed "${cargo_needed}")

find_program(cargo_found cargo PATHS "$ENV{HOME}/.cargo/bin" NO_CACHE)
execute_process(COMMAND "${cargo_found}" --version OUTPUT_VARIABLE cargo_version ERROR_QUIET)
set(cargo "")
if(cargo_version MATCHES "cargo ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL cargo_needed)
    set(cargo "${cargo_found}")
endif()

set(run_cargo "${CMAKE_COMMAND}" -E chdir "${cargo_workspace}"
    "${CMAKE_COMMAND}" -E env "SGX_SDK=${NestedSGX_SDK_DIR}" "CARGO_TARGET_DIR=${cargo_folder}" "${cargo}")
