/* Shows which way RSA signatures are made, without a clock. The enclave is linked with --wrap for the
 * functions of libsgx_tcrypto that rsa_probe.c names. */
#pragma once

#include <stdint.h>

uint32_t factorings(void);
uint32_t signatures_with_d(void);

/* The first bytes of the number that the primes last worked on. */
uint64_t last_crt_input(void);

/* Flips a bit in the next result that the primes give. */
void spoil_crt_result(void);
