/* Comes first in each source of libsgx_tprotected_fs that is compiled for the host. */
#pragma once

#include <stddef.h>

int memset_s(void *destination, size_t size, int value, size_t count);
