# Apart from nsgx, and with the C++ library built in: loading libraries would be a good part of a program's start.
add_executable(nsgx-run main.cpp)
nsgx_program_edge(nsgx-run untrusted)
target_link_libraries(nsgx-run PRIVATE nsgx_uposix nsgx_urts_objects)
target_link_options(nsgx-run PRIVATE -static-libstdc++ -static-libgcc LINKER:--wrap=main
    LINKER:--export-dynamic-symbol=nsgx_debugger_state,--export-dynamic-symbol=nsgx_debugger_notice)
add_dependencies(nsgx-run nsgx-monitor nsgx-backtrace)
nsgx_stage_target(libexec nsgx-run)
