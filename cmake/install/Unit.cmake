# nsgx_unit_for_prefix(SDK PREFIX RESULT): the text of the service's unit, which is the one installed file that
# has to name its prefix.
function(nsgx_unit_for_prefix sdk prefix result)
    set(program "${prefix}/libexec/nestedsgx/nsgx-monitor")
    string(REPLACE "%" "%%" program "${program}")
    if(program MATCHES "[^-A-Za-z0-9/_.]")
        string(REGEX REPLACE "([\\\"])" "\\\\\\1" program "${program}")
        set(program "\"${program}\"")
    endif()
    file(READ "${sdk}/share/systemd/nestedsgx.service" unit)
    string(REPLACE "/usr/local/libexec/nestedsgx/nsgx-monitor" "${program}" unit "${unit}")
    set(${result} "${unit}" PARENT_SCOPE)
endfunction()
