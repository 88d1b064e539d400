/* How a program from nsgx-cc gets to its launcher when the kernel executes it.
 *
 * The ELF entry point is not the enclave's, but a stub that runs on the host. It executes
 *
 *     LAUNCHER FILE NAME [ARGUMENT...]
 *
 * where FILE is the program's path and NAME its argv[0]. The launcher then makes ECALL 0, which has no
 * arguments. Linked programs depend on all this, so it may grow but not change. */
#pragma once

/* Within an SDK. */
#define NSGX_LAUNCHER "libexec/nsgx-run"

/* Holds the launcher's path in the SDK that linked the program, with its NUL. The section is not loaded, so
 * MRENCLAVE does not depend on it. */
#define NSGX_LAUNCHER_SECTION ".nsgx.launcher"
