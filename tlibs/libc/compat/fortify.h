/* Archives that a distribution built with _FORTIFY_SOURCE call __NAME_chk in place of NAME, with the size
 * of the destination, `room`, as one more argument. */
#pragma once

#include "tlibs/libc/fatal.h"

#include <stddef.h>

#define REQUIRE_ROOM(needed, room)                                                                           \
    ((size_t)(needed) <= (room) ? (void)0 : nsgx_abort_with("buffer overflow caught by ", __func__, NULL))
