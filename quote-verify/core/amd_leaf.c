/* Holds a VCEK or VLEK certificate against the report that it should have signed. */
#include "quote-verify/core/crypto.h"
#include "quote-verify/core/endorsement.h"

#include <string.h>

#define AMD_EXTENSION(suffix) "1.3.6.1.4.1.3704.1." suffix

static bool read_version(const X509 *leaf, const char *oid, uint8_t *version) {
    nsgx_bytes_t der = nsgx_find_extension(leaf, oid);
    OWNED(ASN1_STRING) integer = der.data != NULL ? d2i_ASN1_INTEGER(NULL, &der.data, (long)der.size) : NULL;
    uint64_t value = 0;
    if (integer == NULL || !ASN1_INTEGER_get_uint64(&value, integer) || value > UINT8_MAX)
        return false;
    *version = (uint8_t)value;
    return true;
}

static bool read_tcb(const X509 *leaf, nsgx_product_t product, nsgx_tcb_t *tcb) {
    return read_version(leaf, AMD_EXTENSION("3.1"), &tcb->bootloader) &&
           read_version(leaf, AMD_EXTENSION("3.2"), &tcb->tee) &&
           read_version(leaf, AMD_EXTENSION("3.3"), &tcb->snp) &&
           read_version(leaf, AMD_EXTENSION("3.8"), &tcb->microcode) &&
           (product != NSGX_PRODUCT_TURIN || read_version(leaf, AMD_EXTENSION("3.9"), &tcb->fmc));
}

static bool read_provider(const X509 *leaf, char *provider, size_t capacity) {
    nsgx_bytes_t der = nsgx_find_extension(leaf, AMD_EXTENSION("5"));
    OWNED(ASN1_STRING) name = der.data != NULL ? d2i_ASN1_IA5STRING(NULL, &der.data, (long)der.size) : NULL;
    const size_t size = name != NULL ? (size_t)ASN1_STRING_length(name) : 0;
    if (size == 0 || size >= capacity)
        return false;
    memcpy(provider, ASN1_STRING_get0_data(name), size);
    provider[size] = '\0';
    return strlen(provider) == size;
}

static bool names_chip(const X509 *leaf, const struct nsgx_snp_report *report, nsgx_product_t product) {
    const size_t size = product == NSGX_PRODUCT_TURIN ? 8 : sizeof report->chip_id;
    nsgx_bytes_t id = nsgx_find_extension(leaf, AMD_EXTENSION("4"));
    /* AMD writes the bare bytes; a well-formed extension would wrap them in an OCTET STRING. */
    if (id.size == size + 2 && id.data[0] == V_ASN1_OCTET_STRING && id.data[1] == size)
        id = (nsgx_bytes_t){id.data + 2, size};
    return id.size == size && memcmp(id.data, report->chip_id, size) == 0 &&
           nsgx_all_zero(report->chip_id + size, sizeof report->chip_id - size);
}

static bool check_chip(const X509 *leaf, const struct nsgx_snp_report *report, struct endorsement *found) {
    const nsgx_product_t product = found->product;
    if (report->version >= 3 && nsgx_reported_product(report) != product)
        return nsgx_refuse(&found->chip, "the report's processor (family %#x, model %#x) is not a %s",
                           report->cpu_family, report->cpu_model, nsgx_product_name(product));

    const nsgx_tcb_t reported = nsgx_decode_tcb(report->reported_tcb, product);
    nsgx_tcb_t certified = {0};
    if (!read_tcb(leaf, product, &certified))
        return nsgx_refuse(&found->chip, "the signing key's certificate does not state its TCB");
    if (memcmp(&certified, &reported, sizeof reported) != 0)
        return nsgx_refuse(&found->chip, "the certificate is for TCB %s, but the report has %s",
                           nsgx_tcb_words(certified, product).text, nsgx_tcb_words(reported, product).text);

    if (NSGX_SNP_SIGNER(report->key_info) == NSGX_SNP_SIGNER_VLEK) {
        if (!read_provider(leaf, found->provider, sizeof found->provider))
            return nsgx_refuse(&found->chip, "the VLEK certificate names no provider");
        return nsgx_pass(&found->chip, "the certificate is for the report's TCB; a VLEK names no chip");
    }
    if (nsgx_all_zero(report->chip_id, sizeof report->chip_id))
        return nsgx_pass(&found->chip, "the certificate is for the report's TCB; the host masks the chip id");
    if (!names_chip(leaf, report, product))
        return nsgx_refuse(&found->chip, "the certificate is for another chip than the report's");
    return nsgx_pass(&found->chip, "the certificate is for the report's chip and TCB");
}

void nsgx_check_leaf(X509 *leaf, const struct nsgx_snp_report *report, struct endorsement *endorsement) {
    check_chip(leaf, report, endorsement);

    EVP_PKEY *key = X509_get0_pubkey(leaf);
    const nsgx_bytes_t message = {(const uint8_t *)report, NSGX_SNP_SIGNED_SIZE};
    if (key == NULL || !EVP_PKEY_is_a(key, "EC") || EVP_PKEY_get_bits(key) != 384)
        nsgx_refuse(&endorsement->signature, "the certified key is not on P-384");
    else if (nsgx_ecdsa_holds(key, EVP_sha384(), message,
                              BN_lebin2bn(report->signature_r, sizeof report->signature_r, NULL),
                              BN_lebin2bn(report->signature_s, sizeof report->signature_s, NULL)))
        nsgx_pass(&endorsement->signature, "the certified key signed the SNP report");
    else
        nsgx_refuse(&endorsement->signature, "the certified key did not sign this SNP report");
}
