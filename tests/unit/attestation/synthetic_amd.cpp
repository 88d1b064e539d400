#include "tests/unit/attestation/synthetic_amd.hpp"

#include "support/certificates.hpp"

#include <openssl/ec.h>
#include <openssl/rsa.h>
#include <openssl/sha.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <stdexcept>

namespace nsgx::testing {
namespace {

using Time = Owned<ASN1_TIME, ASN1_TIME_free>;
using Signer = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

void require(bool done) {
    if (!done)
        throw std::runtime_error("OpenSSL failed to make test evidence");
}

Key own(EVP_PKEY *key) {
    require(key != nullptr);
    return {key, EVP_PKEY_free};
}

/// AMD's have 4096 bits, which would take seconds to make in each test.
Key make_rsa_key() {
    return own(EVP_RSA_gen(1024));
}

template <typename T, typename Encode>
Bytes der_of(T *object, Encode encode) {
    Bytes der(encode(object, nullptr));
    uint8_t *next = der.data();
    encode(object, &next);
    return der;
}

Signer make_signer(const Key &key) {
    Signer signer(EVP_MD_CTX_new());
    EVP_PKEY_CTX *settings = nullptr;
    require(EVP_DigestSignInit(signer.get(), &settings, EVP_sha384(), nullptr, key.get()) == 1);
    if (EVP_PKEY_is_a(key.get(), "RSA"))
        require(EVP_PKEY_CTX_set_rsa_padding(settings, RSA_PKCS1_PSS_PADDING) == 1 &&
                EVP_PKEY_CTX_set_rsa_pss_saltlen(settings, 48) == 1);
    return signer;
}

Owned<X509_NAME, X509_NAME_free> name_of(const std::string &common_name) {
    Owned<X509_NAME, X509_NAME_free> name(X509_NAME_new());
    require(X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC,
                                       reinterpret_cast<const uint8_t *>(common_name.c_str()), -1, -1, 0));
    return name;
}

class Draft {
public:
    Draft(const std::string &subject, const std::string &issuer, const Key &key, long serial,
          int64_t from = new_year_2025 - 365 * day, int64_t until = new_year_2025 + 25 * 365 * day) {
        X509 *draft = certificate_.get();
        require(X509_set_version(draft, X509_VERSION_3) &&
                ASN1_INTEGER_set(X509_get_serialNumber(draft), serial) &&
                X509_set_subject_name(draft, name_of(subject).get()) &&
                X509_set_issuer_name(draft, name_of(issuer).get()) && X509_set_pubkey(draft, key.get()) &&
                ASN1_TIME_set(X509_getm_notBefore(draft), from) &&
                ASN1_TIME_set(X509_getm_notAfter(draft), until));
    }

    void add(const std::string &oid, ByteView content) {
        const Owned<ASN1_OBJECT, ASN1_OBJECT_free> name(OBJ_txt2obj(oid.c_str(), 1));
        const Owned<ASN1_STRING, ASN1_STRING_free> value(ASN1_OCTET_STRING_new());
        require(ASN1_STRING_set(value.get(), content.data(), int(content.size())));
        const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
            X509_EXTENSION_create_by_OBJ(nullptr, name.get(), 0, value.get()));
        require(X509_add_ext(certificate_.get(), extension.get(), -1));
    }

    void make_ca() { add("2.5.29.19", Bytes{0x30, 0x03, 0x01, 0x01, 0xFF}); }

    Bytes signed_by(const Key &key) {
        require(X509_sign_ctx(certificate_.get(), make_signer(key).get()) > 0);
        return der_of(certificate_.get(), i2d_X509);
    }

private:
    Certificate certificate_{X509_new()};
};

Bytes der_integer(uint8_t value) {
    return value < 0x80 ? Bytes{0x02, 0x01, value} : Bytes{0x02, 0x02, 0x00, value};
}

std::string root_name(nsgx_product_t product) {
    return std::string("ARK-") + nsgx_product_name(product);
}

} // namespace

SyntheticAmd::SyntheticAmd(nsgx_product_t kind, bool with_vlek) : product(kind), vlek(with_vlek) {
    static const std::array<Key, 2> authorities{make_rsa_key(), make_rsa_key()};
    root_key = signs_intermediate = signs_crl = authorities[0];
    intermediate_key = signs_leaf = authorities[1];
    leaf_key = signs_report = own(EVP_EC_gen("P-384"));
    intermediate_name = std::string(vlek ? "SEV-VLEK-" : "SEV-") + nsgx_product_name(product);

    const bool turin = product == NSGX_PRODUCT_TURIN;
    certified_tcb = {uint8_t(turin ? 2 : 0), 4, 1, 24, 219};
    const Bytes tcb = turin ? Bytes{2, 4, 1, 24, 0, 0, 0, 219} : Bytes{4, 1, 0, 0, 0, 0, 24, 219};
    for (uint8_t *field : {report.reported_tcb, report.current_tcb, report.committed_tcb, report.launch_tcb})
        std::ranges::copy(tcb, field);
    certified_chip.assign(vlek ? 0 : turin ? 8 : 64, 0xC1);
    std::ranges::copy(certified_chip, report.chip_id);
    report.version = turin ? 5 : 3;
    report.policy = 0x30000;
    report.signature_algorithm = NSGX_SNP_ECDSA_P384_SHA384;
    report.key_info = vlek ? NSGX_SNP_SIGNER_VLEK << 2 : 0;
    report.cpu_family = turin ? 0x1A : 0x19;
    report.cpu_model = product == NSGX_PRODUCT_GENOA ? 0x11 : 0x01;
    std::ranges::fill(report.measurement, 0xAA);
    std::ranges::fill(report.host_data, 0x77);
    std::ranges::fill(report.migration_agent_id, 0xFF);
}

Key SyntheticAmd::stranger() {
    static const Key key = make_rsa_key();
    return key;
}

Bytes SyntheticAmd::root() const {
    Draft draft(root_name(product), root_name(product), root_key, 0x10000);
    draft.make_ca();
    return draft.signed_by(root_key);
}

Bytes SyntheticAmd::intermediate() const {
    Draft draft(intermediate_name, root_name(product), intermediate_key, intermediate_serial);
    if (intermediate_is_ca)
        draft.make_ca();
    return draft.signed_by(signs_intermediate);
}

Bytes SyntheticAmd::leaf() const {
    const std::string amd = "1.3.6.1.4.1.3704.1.";
    Draft draft(vlek ? "SEV-VLEK" : "SEV-VCEK", intermediate_name, leaf_key, 0, leaf_from, leaf_until);
    draft.add(amd + "3.1", der_integer(certified_tcb.bootloader));
    draft.add(amd + "3.2", der_integer(certified_tcb.tee));
    draft.add(amd + "3.8", der_integer(certified_tcb.microcode));
    draft.add(amd + "3.3", der_integer(certified_tcb.snp));
    if (product == NSGX_PRODUCT_TURIN)
        draft.add(amd + "3.9", der_integer(certified_tcb.fmc));
    if (!certified_chip.empty())
        draft.add(amd + "4", certified_chip);
    if (vlek && !provider.empty()) {
        const std::string text = std::string{V_ASN1_IA5STRING, char(provider.size())} + provider;
        draft.add(amd + "5", Bytes(text.begin(), text.end()));
    }
    return draft.signed_by(signs_leaf);
}

Bytes SyntheticAmd::crl(int64_t from, int64_t until, long revoked_serial) const {
    const Crl list(X509_CRL_new());
    const Time start(ASN1_TIME_set(nullptr, from));
    const Time end(ASN1_TIME_set(nullptr, until));
    const Owned<ASN1_INTEGER, ASN1_INTEGER_free> serial(ASN1_INTEGER_new());
    X509_REVOKED *entry = X509_REVOKED_new();
    require(ASN1_INTEGER_set(serial.get(), revoked_serial) &&
            X509_REVOKED_set_serialNumber(entry, serial.get()) &&
            X509_REVOKED_set_revocationDate(entry, start.get()) && X509_CRL_add0_revoked(list.get(), entry) &&
            X509_CRL_set_issuer_name(list.get(), name_of(root_name(product)).get()) &&
            X509_CRL_set1_lastUpdate(list.get(), start.get()) &&
            X509_CRL_set1_nextUpdate(list.get(), end.get()) &&
            X509_CRL_sign_ctx(list.get(), make_signer(signs_crl).get()) > 0);
    return der_of(list.get(), i2d_X509_CRL);
}

std::array<uint8_t, 32> SyntheticAmd::root_key_hash() const {
    return hash_of(root_key);
}

Bytes SyntheticAmd::signed_report(const Binding &data) const {
    nsgx_snp_report filled = report;
    std::ranges::copy(data, filled.report_data);
    Bytes der(EVP_PKEY_get_size(signs_report.get()));
    size_t size = der.size();
    require(EVP_DigestSign(make_signer(signs_report).get(), der.data(), &size, bytes_of(filled).data(),
                           NSGX_SNP_SIGNED_SIZE) == 1);
    const uint8_t *next = der.data();
    const Owned<ECDSA_SIG, ECDSA_SIG_free> numbers(d2i_ECDSA_SIG(nullptr, &next, long(size)));
    BN_bn2lebinpad(ECDSA_SIG_get0_r(numbers.get()), filled.signature_r, sizeof filled.signature_r);
    BN_bn2lebinpad(ECDSA_SIG_get0_s(numbers.get()), filled.signature_s, sizeof filled.signature_s);
    return {bytes_of(filled).begin(), bytes_of(filled).end()};
}

RootEvidence SyntheticRoot::attest(const Binding &binding) {
    Binding data = binding;
    alter_binding(data);
    const Bytes report = amd_.signed_report(data);
    RootEvidence evidence{{{NSGX_RECORD_SNP_REPORT, report},
                           {NSGX_RECORD_LEAF, amd_.leaf()},
                           {NSGX_RECORD_INTERMEDIATE, amd_.intermediate()},
                           {NSGX_RECORD_ROOT, amd_.root()}},
                          {report.begin(), report.begin() + NSGX_SNP_SIGNED_SIZE}};
    alter_evidence(evidence);
    return evidence;
}

Key make_p256_key() {
    return own(EVP_EC_gen("P-256"));
}

std::array<uint8_t, 32> hash_of(const Key &key) {
    const Bytes der = der_of(key.get(), i2d_PUBKEY);
    std::array<uint8_t, 32> hash{};
    SHA256(der.data(), der.size(), hash.data());
    return hash;
}

Bytes make_tls_certificate(const Key &key, const Key &signer, const Bytes &quote) {
    Draft draft("enclave", "enclave", key, 1);
    draft.add(NSGX_QUOTE_EXTENSION_OID, quote);
    return draft.signed_by(signer);
}

std::string to_base64(ByteView bytes) {
    Bytes text(2 * bytes.size() + 4);
    text.resize(EVP_EncodeBlock(text.data(), bytes.data(), int(bytes.size())));
    return {text.begin(), text.end()};
}

std::string to_pem(ByteView der) {
    std::string text = "-----BEGIN CERTIFICATE-----\n";
    for (size_t offset = 0; offset < der.size(); offset += 48)
        text += to_base64(der.subspan(offset, std::min<size_t>(48, der.size() - offset))) + "\n";
    return text + "-----END CERTIFICATE-----\n";
}

} // namespace nsgx::testing
