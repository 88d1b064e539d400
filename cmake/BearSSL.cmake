find_file(NSGX_LIBBEARSSL libbearssl.a PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 NO_DEFAULT_PATH)
find_path(NSGX_BEARSSL_HEADERS bearssl_block.h PATH_SUFFIXES bearssl)
if(NOT NSGX_LIBBEARSSL OR NOT NSGX_BEARSSL_HEADERS)
    message(FATAL_ERROR "BearSSL was not found: install libbearssl-dev, or set NSGX_LIBBEARSSL and "
        "NSGX_BEARSSL_HEADERS")
endif()
