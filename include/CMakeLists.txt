file(GLOB interface CONFIGURE_DEPENDS *.h *.edl)
nsgx_stage_files(include ${interface})
