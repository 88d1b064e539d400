# Manual pages, licences, `cmake --install` and packages. This folder comes last, when all else is staged.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Programs that are built, and scripts that are copied.
get_property(tools GLOBAL PROPERTY NSGX_STAGED_PROGRAMS)
add_custom_command(OUTPUT manual.stamp
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/manual.py" "${NSGX_SDK_DIR}" ${PROJECT_VERSION}
    COMMAND "${CMAKE_COMMAND}" -E touch manual.stamp
    DEPENDS manual.py ${tools} COMMENT "Making the manual pages" VERBATIM)
add_custom_target(nsgx_manual ALL DEPENDS manual.stamp)

include(Bundled.cmake)

set(components verify runtime service sdk)
foreach(component IN LISTS components)
    install(CODE "
        set(NSGX_SDK_DIR [==[${NSGX_SDK_DIR}]==])
        set(NSGX_DOCUMENTS_DIR [==[${PROJECT_SOURCE_DIR}/docs]==])
        set(NSGX_STRIP [==[${CMAKE_STRIP}]==])
        include([==[${CMAKE_CURRENT_SOURCE_DIR}/Layout.cmake]==])
        nsgx_install(${component})" COMPONENT ${component})
endforeach()

include(Packages.cmake)
