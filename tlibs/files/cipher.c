#include "tlibs/files/cipher.h"

#include <sgx_trts.h>
#include <sgx_utils.h>

#include <errno.h>
#include <string.h>

/* The attributes that a sealing key is bound to: the same as for sgx_seal_data. */
#define SEALING_FLAGS_MASK UINT64_C(0xff0000000000000b)
#define SEALING_MISC_MASK UINT32_C(0xf0000000)

/* No key encrypts twice, so the IV can be fixed. */
static const uint8_t zero_iv[SGX_AESGCM_IV_SIZE];

static int encrypt(const sgx_key_128bit_t *key, const void *plain, uint32_t size, uint8_t *stored,
                   sgx_aes_gcm_128bit_tag_t *tag) {
    return sgx_rijndael128GCM_encrypt(key, plain, size, stored, zero_iv, sizeof zero_iv, NULL, 0, tag);
}

static int decrypt(const sgx_key_128bit_t *key, const uint8_t *stored, uint32_t size, void *plain,
                   const sgx_aes_gcm_128bit_tag_t *tag) {
    return sgx_rijndael128GCM_decrypt(key, stored, size, plain, zero_iv, sizeof zero_iv, NULL, 0, tag);
}

bool nsgx_pfs_is_zero(const void *bytes, size_t size) {
    uint8_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= ((const uint8_t *)bytes)[i];
    return bits == 0;
}

/* For a file without a key. Occlum's SDK uses GMAC under a key of zeros there, for which anyone can find
 * other bytes with the same tag. */
static int copy_and_hash(const void *from, uint32_t size, void *to, void *digest, size_t digest_size) {
    sgx_sha256_hash_t whole;
    memcpy(to, from, size);
    int error = sgx_sha256_msg(to, size, &whole);
    if (!error)
        memcpy(digest, whole, digest_size);
    return error;
}

static int copy_and_check(const void *from, uint32_t size, void *to, const void *digest, size_t digest_size) {
    sgx_sha256_hash_t found;
    int error = copy_and_hash(from, size, to, found, sizeof found);
    return !error && memcmp(found, digest, digest_size) != 0 ? SGX_ERROR_MAC_MISMATCH : error;
}

int nsgx_pfs_seal_node(const struct key_source *source, const uint8_t *plain, uint8_t *stored,
                       struct node_key *key) {
    if (source->kind == KEY_NONE)
        return copy_and_hash(plain, NODE_SIZE, stored, key, sizeof *key);
    int error = sgx_read_rand(key->key, sizeof key->key);
    return error ? error : encrypt(&key->key, plain, NODE_SIZE, stored, &key->tag);
}

int nsgx_pfs_open_node(const struct key_source *source, const uint8_t *stored, uint8_t *plain,
                       const struct node_key *key) {
    if (source->kind == KEY_NONE)
        return copy_and_check(stored, NODE_SIZE, plain, key, sizeof *key);
    return decrypt(&key->key, stored, NODE_SIZE, plain, &key->tag);
}

/* One round of NIST SP 800-108 in counter mode with CMAC. The format fixes this input, gaps included. */
static int derive_from_user_key(const sgx_key_128bit_t *user_key, const sgx_key_id_t *id,
                                sgx_key_128bit_t *key) {
    const struct {
        uint32_t round;
        char label[76];
        sgx_key_id_t context;
        uint64_t key_bits;
    } input = {1, "SGX-PROTECTED-FS-METADATA-KEY", *id, 8 * sizeof *key};
    _Static_assert(sizeof input == 120, "no padding");
    return sgx_rijndael128_cmac_msg(user_key, (const uint8_t *)&input, sizeof input, key);
}

static int derive_sealing_key(const struct key_source *source, const struct header *header,
                              sgx_key_128bit_t *key) {
    if (nsgx_pfs_is_zero(&header->key_id, sizeof header->key_id))
        return SGX_ERROR_FILE_NO_KEY_ID;
    const sgx_key_request_t request = {
        .key_name = SGX_KEYSELECT_SEAL,
        .key_policy = source->binds_enclave ? SGX_KEYPOLICY_MRENCLAVE : SGX_KEYPOLICY_MRSIGNER,
        .isv_svn = header->isv_svn,
        .cpu_svn = header->cpu_svn,
        .attribute_mask = {.flags = SEALING_FLAGS_MASK},
        .key_id = header->key_id,
        .misc_mask = SEALING_MISC_MASK,
    };
    return sgx_get_key(&request, key);
}

int nsgx_pfs_header_key(const struct key_source *source, const struct header *header, sgx_key_128bit_t *key) {
    if (source->kind == KEY_USER)
        return derive_from_user_key(&source->key, &header->key_id, key);
    return derive_sealing_key(source, header, key);
}

static uint8_t minor_version_for(const struct key_source *source) {
    return source->kind == KEY_NONE ? UNENCRYPTED_MINOR_VERSION : MINOR_VERSION;
}

int nsgx_pfs_seal_header(const struct key_source *source, const struct summary *summary,
                         struct header *header) {
    memset(header, 0, sizeof *header);
    header->magic = FILE_MAGIC;
    header->major_version = MAJOR_VERSION;
    header->minor_version = minor_version_for(source);
    if (source->kind == KEY_NONE)
        return copy_and_hash(summary, sizeof *summary, header->summary, header->tag, sizeof header->tag);
    header->has_user_key = source->kind == KEY_USER;
    if (!header->has_user_key) {
        const sgx_report_body_t *self = &sgx_self_report()->body;
        header->cpu_svn = self->cpu_svn;
        header->isv_svn = self->isv_svn;
    }

    sgx_key_128bit_t key;
    int error = sgx_read_rand(header->key_id.id, sizeof header->key_id.id);
    if (!error)
        error = nsgx_pfs_header_key(source, header, &key);
    if (!error)
        error = encrypt(&key, summary, sizeof *summary, header->summary, &header->tag);
    memset_s(key, sizeof key, 0, sizeof key);
    return error;
}

int nsgx_pfs_recognise_header(const struct header *header) {
    if (header->magic != FILE_MAGIC)
        return SGX_ERROR_FILE_NOT_SGX_FILE;
    if (header->major_version != MAJOR_VERSION || header->minor_version > UNENCRYPTED_MINOR_VERSION)
        return ENOTSUP;
    return 0;
}

/* Checks the bytes that neither the tag nor the key depends on. */
static bool has_stray_bytes(const struct header *header) {
    bool has_key = header->minor_version != UNENCRYPTED_MINOR_VERSION;
    if (!has_key && !nsgx_pfs_is_zero(&header->key_id, sizeof header->key_id))
        return true;
    if ((header->has_user_key || !has_key) &&
        (header->isv_svn != 0 || !nsgx_pfs_is_zero(&header->cpu_svn, sizeof header->cpu_svn)))
        return true;
    return header->needs_recovery || !nsgx_pfs_is_zero(header->unused, sizeof header->unused) ||
           !nsgx_pfs_is_zero(header->padding, sizeof header->padding);
}

int nsgx_pfs_open_header(const struct key_source *source, const struct header *header,
                         struct summary *summary) {
    if (header->minor_version != minor_version_for(source) ||
        header->has_user_key != (source->kind == KEY_USER))
        return EINVAL;
    if (has_stray_bytes(header))
        return SGX_ERROR_MAC_MISMATCH;
    if (source->kind == KEY_NONE)
        return copy_and_check(header->summary, sizeof *summary, summary, header->tag, sizeof header->tag);

    sgx_key_128bit_t key;
    int error = 0;
    if (source->kind == KEY_IMPORTED)
        memcpy(key, source->key, sizeof key);
    else
        error = nsgx_pfs_header_key(source, header, &key);
    if (!error)
        error = decrypt(&key, header->summary, sizeof *summary, summary, &header->tag);
    memset_s(key, sizeof key, 0, sizeof key);
    return error;
}
