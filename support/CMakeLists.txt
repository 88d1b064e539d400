find_package(fmt REQUIRED)

# fmt is compiled in, once, because libsgx_urts may link nothing but libc and libstdc++.
add_library(nsgx_support STATIC error.cpp file.cpp format.cpp text.cpp)
target_link_libraries(nsgx_support PUBLIC nsgx_host)
