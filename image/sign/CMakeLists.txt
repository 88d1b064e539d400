find_package(pugixml REQUIRED)

add_library(nsgx_signer STATIC compartments.cpp config.cpp draft.cpp dump.cpp key.cpp options.cpp plan.cpp runtime.cpp)
target_link_libraries(nsgx_signer PUBLIC nsgx_measure PRIVATE pugixml::pugixml)

add_executable(sgx_sign main.cpp)
target_link_libraries(sgx_sign PRIVATE nsgx_signer)
nsgx_stage_target(bin/x64 sgx_sign)
