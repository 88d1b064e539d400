/* Recording what each check found. A list is indexed by nsgx_check_t. */
#ifndef NSGX_CORE_FINDINGS_H
#define NSGX_CORE_FINDINGS_H

#include <nsgx_verify.h>
#include <stdbool.h>

/* Returns false for NSGX_FAILED, so that a check can end with `return nsgx_refuse(...)`. */
bool nsgx_record(nsgx_finding_t *finding, nsgx_outcome_t outcome, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define nsgx_pass(finding, ...) nsgx_record(finding, NSGX_PASSED, __VA_ARGS__)
#define nsgx_waive(finding, ...) nsgx_record(finding, NSGX_WAIVED, __VA_ARGS__)
#define nsgx_refuse(finding, ...) nsgx_record(finding, NSGX_FAILED, __VA_ARGS__)

/* A value in words, returned whole so that it can be an argument of the above. */
struct words {
    char text[2 * 64 + 1];
};

struct words nsgx_hex_words(const uint8_t *bytes, size_t size); /* of at most 64 bytes */
struct words nsgx_time_words(int64_t time);
struct words nsgx_tcb_words(nsgx_tcb_t tcb, nsgx_product_t product);

/* Compares a claim with the policy's optional value for it. */
void nsgx_check_expected(nsgx_finding_t *finding, const uint8_t *expected, const uint8_t *actual,
                         size_t size);

bool nsgx_all_zero(const uint8_t *bytes, size_t size);

#endif
