#include "rooms_t.h"

static _Thread_local int bookmarks[20] = {30};

int read_book(int page) {
    bookmarks[0] += page; /* read */
    return bookmarks[0];
}
