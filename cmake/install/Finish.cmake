# Runs under CPack, on the installed files before they are packed.

cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/Unit.cmake")

function(require_licences folder)
    file(GLOB files "${folder}/share/doc/*/copyright")
    foreach(file IN LISTS files)
        file(STRINGS "${file}" missing REGEX "LICENCE NOT FOUND")
        if(missing)
            message(FATAL_ERROR "A package must carry the licences of what it bundles:\n${missing}")
        endif()
    endforeach()
endfunction()

# The unit names CPack's scratch folder until now.
function(aim_unit folder prefix)
    if(EXISTS "${folder}/lib/systemd/system/nestedsgx.service")
        nsgx_unit_for_prefix("${CPACK_NSGX_SDK_DIR}" ${prefix} unit)
        file(WRITE "${folder}/lib/systemd/system/nestedsgx.service" "${unit}")
    endif()
endfunction()

# link_all(FOLDER TO PATTERN): links in FOLDER to the files of the SDK that match. TO leads from there to the SDK.
function(link_all folder to pattern)
    file(GLOB paths RELATIVE "${usr}/lib/nestedsgx" "${usr}/lib/nestedsgx/${pattern}")
    foreach(path IN LISTS paths)
        cmake_path(GET path FILENAME name)
        file(MAKE_DIRECTORY "${usr}/${folder}")
        file(CREATE_LINK "${to}/${path}" "${usr}/${folder}/${name}" SYMBOLIC)
    endforeach()
endfunction()

# Debian keeps these apart for each architecture, which is one folder deeper.
function(move_pkg_config_files)
    file(GLOB names RELATIVE "${usr}/lib/pkgconfig" "${usr}/lib/pkgconfig/*.pc")
    foreach(name IN LISTS names)
        file(READ "${usr}/lib/pkgconfig/${name}" text)
        string(REPLACE "/../nestedsgx" "/../../nestedsgx" text "${text}")
        file(WRITE "${usr}/lib/x86_64-linux-gnu/pkgconfig/${name}" "${text}")
    endforeach()
    file(REMOVE_RECURSE "${usr}/lib/pkgconfig")
endfunction()

function(finish_documents package)
    set(documents "${usr}/share/doc/${package}")
    file(REMOVE_RECURSE "${documents}/common-licenses")
    string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
    file(WRITE "${documents}/changelog" "nestedsgx (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
        "  * Built from the source, whose Git history lists the changes.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
    file(GLOB pages "${usr}/share/man/*/*")
    execute_process(COMMAND gzip -9n "${documents}/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)

    set(overrides "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/debian/${package}.lintian")
    if(EXISTS "${overrides}")
        configure_file("${overrides}" "${usr}/share/lintian/overrides/${package}" COPYONLY NO_SOURCE_PERMISSIONS)
    endif()
endfunction()

# What the package needs of shared libraries. CPack's own way to dpkg-shlibdeps starts two processes for each of
# the SDK's thousands of headers.
function(add_library_dependencies variable)
    file(GLOB_RECURSE files "${usr}/*")
    list(FILTER files INCLUDE REGEX "/usr/(libexec/|lib/nestedsgx/(bin/|libexec/|lib64/[^/]*\\.so))")
    set(programs)
    foreach(file IN LISTS files)
        if(IS_SYMLINK "${file}")
            continue()
        endif()
        file(READ "${file}" magic LIMIT 4 HEX)
        if(magic STREQUAL "7f454c46")
            list(APPEND programs "${file}")
        endif()
    endforeach()
    # It insists on a source package around it. Our own libraries belong to no package that it knows.
    file(WRITE "${scratch}/debian/control" "")
    execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -xnestedsgx-runtime -xnestedsgx-verify
            "-l${CPACK_NSGX_SDK_DIR}/lib64" ${programs}
        WORKING_DIRECTORY "${scratch}" OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE
        ERROR_VARIABLE errors RESULT_VARIABLE status)
    if(NOT status EQUAL 0 OR NOT found MATCHES "^shlibs:Depends=(.+)")
        message(FATAL_ERROR "dpkg-shlibdeps failed (${status}): ${errors}")
    endif()
    string(JOIN ", " all ${${variable}} "${CMAKE_MATCH_1}")
    set(${variable} "${all}" PARENT_SCOPE)
endfunction()

# What it offers, for the dpkg-shlibdeps of packages that are built on ours.
function(add_shlibs package variable)
    file(GLOB names RELATIVE "${usr}/lib/nestedsgx/lib64" "${usr}/lib/nestedsgx/lib64/*.so.*")
    list(TRANSFORM names REPLACE "\\.so\\.(.*)" " \\1 ${package} (>= ${CPACK_PACKAGE_VERSION})\n")
    file(WRITE "${scratch}/shlibs" ${names})
    set(${variable} ${${variable}} "${scratch}/shlibs" PARENT_SCOPE)
endfunction()

if(CPACK_GENERATOR STREQUAL "DEB")
    foreach(component IN LISTS CPACK_COMPONENTS_ALL)
        set(usr "${CPACK_TEMPORARY_DIRECTORY}/${component}/usr")
        set(scratch "${CPACK_TOPLEVEL_DIRECTORY}/scratch-${component}")
        string(TOUPPER "CPACK_DEBIAN_${component}_PACKAGE" setting)
        require_licences("${usr}")
        add_library_dependencies(${setting}_DEPENDS)
        aim_unit("${usr}" /usr)
        move_pkg_config_files()
        finish_documents(nestedsgx-${component})
        # Only a .deb puts libraries on the loader's path, since there dpkg notices a clash with Intel's.
        if(component MATCHES "runtime|verify")
            link_all(lib/x86_64-linux-gnu ../nestedsgx "lib64/*.so*")
            link_all(include ../lib/nestedsgx "include/*.h")
            add_shlibs(nestedsgx-${component} ${setting}_CONTROL_EXTRA)
        endif()
    endforeach()
else()
    require_licences("${CPACK_TEMPORARY_DIRECTORY}")
    aim_unit("${CPACK_TEMPORARY_DIRECTORY}" /usr/local)
endif()
