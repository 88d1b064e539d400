/* The names of an enclave's calls, which sgx_edger8r leaves in its file for NSGX_STATS. The section is not
 * loaded, so it is not measured, and may be removed.
 *
 * Each call has a line, in the order of their numbers: a letter for its kind, one for whether it asks to be
 * hot, and its name. */
#ifndef NSGX_ABI_CALL_LIST_H
#define NSGX_ABI_CALL_LIST_H

#define NSGX_CALL_LIST_SECTION ".nsgx.calls"
#define NSGX_CALL_LIST_ECALL 'E'
#define NSGX_CALL_LIST_OCALL 'O'
#define NSGX_CALL_LIST_HOT '+'
#define NSGX_CALL_LIST_ORDINARY '-'

#endif
