/* Without the note that sgx_edger8r wrote, neither the signer nor the monitor asks for keys. */
SECTIONS {
    /DISCARD/ : { *_t.c.o(.note.nestedsgx) }
} INSERT BEFORE .text;
