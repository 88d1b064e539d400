find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(CURL REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The core uses no file, clock or network, so that the same source also compiles into enclaves.
set(core_sources
    core/amd_chain.c core/amd_leaf.c core/cache.c core/certificates.c core/crypto.c core/dcap.c core/findings.c
    core/parse_quote.c core/parse_report.c core/parse_tpm.c core/rules.c core/tpm.c core/verify.c)
list(TRANSFORM core_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")

add_library(nsgx_verifier STATIC ${core_sources} policy.cpp policy_api.cpp policy_file.cpp)
target_link_libraries(nsgx_verifier PUBLIC nsgx_certificates PRIVATE nsgx_settings_file)
set_target_properties(nsgx_verifier PROPERTIES NSGX_CORE_SOURCES "${core_sources}")
# exports.map decides what libnsgx_verify shows.
set_source_files_properties(${core_sources} policy_api.cpp PROPERTIES COMPILE_OPTIONS -fvisibility=default)

add_library(nsgx_verify SHARED $<TARGET_OBJECTS:nsgx_verifier>)
target_link_libraries(nsgx_verify PRIVATE nsgx_settings_file)
target_link_options(nsgx_verify PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,defs")
set_target_properties(nsgx_verify PROPERTIES SOVERSION 1)
nsgx_stage_target(lib64 nsgx_verify)

add_library(nsgx_key_service STATIC cli/key_service.cpp)
target_link_libraries(nsgx_key_service PUBLIC nsgx_verifier PRIVATE CURL::libcurl)

add_executable(nsgx-verify cli/embed.cpp cli/main.cpp cli/options.cpp cli/output.cpp)
target_link_libraries(nsgx-verify PRIVATE nsgx_key_service CLI11::CLI11 nlohmann_json::nlohmann_json)
nsgx_stage_target(bin nsgx-verify)

# These run once per process and are mostly templates: optimising them only slows the build.
set_source_files_properties(policy_file.cpp cli/embed.cpp cli/options.cpp cli/output.cpp
    PROPERTIES COMPILE_OPTIONS -O0)
