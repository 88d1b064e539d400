add_library(nsgx_program_policy STATIC addresses.cpp compiled.cpp policy_file.cpp)
target_link_libraries(nsgx_program_policy PUBLIC nsgx_settings_file)

target_sources(nsgx PRIVATE command.cpp)
target_link_libraries(nsgx PRIVATE nsgx_program_policy nsgx_image)
