find_package(fmt REQUIRED)

# fmt is compiled in, once, because libsgx_urts may link nothing but libc and libstdc++.
add_library(nsgx_support STATIC draft.cpp error.cpp file.cpp format.cpp mapping.cpp socket.cpp text.cpp
    text_file.cpp)
target_link_libraries(nsgx_support PUBLIC nsgx_host)

# Apart from the rest, since it needs OpenSSL.
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
add_library(nsgx_certificates STATIC certificates.cpp encoding.cpp pcrs.cpp)
target_link_libraries(nsgx_certificates PUBLIC nsgx_support OpenSSL::Crypto)

find_package(nlohmann_json REQUIRED)
add_library(nsgx_settings_file STATIC settings_file.cpp)
target_link_libraries(nsgx_settings_file PUBLIC nsgx_certificates nlohmann_json::nlohmann_json)
