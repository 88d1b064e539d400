#include "quote-verify/core/findings.h"

#include <openssl/crypto.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    SECONDS_PER_DAY = 24 * 60 * 60,
    DAYS_TO_YEAR_10000 = 2932897
};

bool nsgx_record(nsgx_finding_t *finding, nsgx_outcome_t outcome, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->detail, sizeof finding->detail, format, arguments);
    va_end(arguments);
    /* Names from certificates end up here, and then on a terminal. */
    for (char *letter = finding->detail; *letter != '\0'; letter++) {
        if (*letter < ' ' || *letter > '~')
            *letter = '?';
    }
    finding->outcome = outcome;
    return outcome != NSGX_FAILED;
}

struct words nsgx_hex_words(const uint8_t *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    struct words words = {{0}};
    for (size_t index = 0; index < size && index < sizeof words.text / 2; index++) {
        words.text[2 * index] = digits[bytes[index] >> 4];
        words.text[2 * index + 1] = digits[bytes[index] & 15];
    }
    return words;
}

struct words nsgx_time_words(int64_t time) {
    struct words words;
    struct tm date = {.tm_year = 70, .tm_mday = 1};
    const int64_t days = time / SECONDS_PER_DAY;
    if (time < 0 || days >= DAYS_TO_YEAR_10000 ||
        !OPENSSL_gmtime_adj(&date, (int)days, time % SECONDS_PER_DAY))
        snprintf(words.text, sizeof words.text, "second %lld", (long long)time);
    else
        snprintf(words.text, sizeof words.text, "%04d-%02d-%02dT%02d:%02d:%02dZ", date.tm_year + 1900,
                 date.tm_mon + 1, date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec);
    return words;
}

struct words nsgx_tcb_words(nsgx_tcb_t tcb, nsgx_product_t product) {
    struct words words;
    const int used =
        product == NSGX_PRODUCT_TURIN ? snprintf(words.text, sizeof words.text, "fmc=%u,", tcb.fmc) : 0;
    snprintf(words.text + used, sizeof words.text - used, "bootloader=%u,tee=%u,snp=%u,microcode=%u",
             tcb.bootloader, tcb.tee, tcb.snp, tcb.microcode);
    return words;
}

void nsgx_check_expected(nsgx_finding_t *finding, const uint8_t *expected, const uint8_t *actual,
                         size_t size) {
    if (expected == NULL)
        nsgx_waive(finding, "the policy expects no value");
    else if (memcmp(expected, actual, size) == 0)
        nsgx_pass(finding, "as expected");
    else
        nsgx_refuse(finding, "not the expected value, but %s", nsgx_hex_words(actual, size).text);
}

bool nsgx_all_zero(const uint8_t *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

const char *nsgx_check_name(nsgx_check_t check) {
    static const char *const names[NSGX_CHECK_COUNT] = {
        [NSGX_CHECK_FORMAT] = "format",
        [NSGX_CHECK_ROOT] = "root",
        [NSGX_CHECK_CHAIN] = "chain",
        [NSGX_CHECK_VALIDITY] = "validity",
        [NSGX_CHECK_REVOCATION] = "revocation",
        [NSGX_CHECK_CHIP] = "chip",
        [NSGX_CHECK_REPORT_SIGNATURE] = "report-signature",
        [NSGX_CHECK_VMPL] = "vmpl",
        [NSGX_CHECK_GUEST_DEBUG] = "guest-debug",
        [NSGX_CHECK_MIGRATION] = "migration",
        [NSGX_CHECK_GUEST_POLICY] = "guest-policy",
        [NSGX_CHECK_PROVIDER] = "provider",
        [NSGX_CHECK_TCB] = "tcb",
        [NSGX_CHECK_MEASUREMENT] = "measurement",
        [NSGX_CHECK_HOST_DATA] = "host-data",
        [NSGX_CHECK_BINDING] = "binding",
        [NSGX_CHECK_QUOTE_SIGNATURE] = "quote-signature",
        [NSGX_CHECK_LEVEL] = "level",
        [NSGX_CHECK_ENCLAVE] = "enclave",
        [NSGX_CHECK_DEBUG] = "debug",
        [NSGX_CHECK_REPORT_DATA] = "report-data",
        [NSGX_CHECK_PLATFORM_NONCE] = "platform-nonce",
        [NSGX_CHECK_TLS_KEY] = "tls-key",
    };
    return (unsigned)check < NSGX_CHECK_COUNT ? names[check] : "none";
}

const char *nsgx_product_name(nsgx_product_t product) {
    static const char *const names[NSGX_PRODUCT_COUNT] = {"unknown", "Milan", "Genoa", "Turin"};
    return names[(unsigned)product < NSGX_PRODUCT_COUNT ? product : NSGX_PRODUCT_UNKNOWN];
}
