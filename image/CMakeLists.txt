find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)

# libsgx_urts links this one, so it must not need OpenSSL.
add_library(nsgx_image STATIC attributes.cpp elf.cpp image.cpp key_instructions.cpp layout.cpp metadata.cpp pages.cpp segments.cpp)
target_link_libraries(nsgx_image PUBLIC nsgx_support)

# OpenSSL's low-level SHA-256 and big numbers need no provider, whose start-up would take
# a good part of an enclave's creation.
add_library(nsgx_measure STATIC measure.cpp sigstruct.cpp)
target_link_libraries(nsgx_measure PUBLIC nsgx_image OpenSSL::Crypto)
target_compile_definitions(nsgx_measure PRIVATE OPENSSL_API_COMPAT=10101)

add_subdirectory(sign)
