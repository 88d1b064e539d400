find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB commands CONFIGURE_DEPENDS *.cpp)
add_executable(nsgx ${commands})
target_link_libraries(nsgx PRIVATE nsgx_backend nsgx_monitor CLI11::CLI11 nlohmann_json::nlohmann_json)
nsgx_stage_target(bin nsgx)

file(GLOB template CONFIGURE_DEPENDS template/*)
nsgx_stage_files(share/template ${template})

add_subdirectory(cc)
add_subdirectory(launcher)
