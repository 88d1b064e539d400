# Builds every sample. Each folder is also a project of its own.
cmake_minimum_required(VERSION 3.22)
project(NestedSGXSamples C CXX)

file(GLOB projects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS projects)
    cmake_path(GET file PARENT_PATH folder)
    add_subdirectory("${folder}")
endforeach()
