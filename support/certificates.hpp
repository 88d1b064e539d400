#pragma once

#include "support/bytes.hpp"
#include "support/owned.hpp"

#include <openssl/x509.h>

#include <string>

namespace nsgx {

using Certificate = Owned<X509, X509_free>;
using Crl = Owned<X509_CRL, X509_CRL_free>;

/// Null unless the bytes start with such an object in DER.
Certificate parse_certificate(ByteView der);
Crl parse_crl(ByteView der);

/// The DER of each certificate and CRL in PEM, in DER objects one after another, or in the certificate
/// table of an SEV-SNP host, which may be empty. Throws Error, naming `source`, on anything else.
std::vector<Bytes> split_certificates(ByteView content, const std::string &source);

/// The same from a file, which may also be in hexadecimal or base64, or from those files of a folder that
/// hold any.
std::vector<Bytes> read_certificates(const std::string &path);

} // namespace nsgx
