#pragma once

/* Ends the enclave with the pieces, up to a null one, as the cause. Needs neither heap nor printf. */
__attribute__((noreturn, sentinel)) void nsgx_abort_with(const char *piece, ...);
