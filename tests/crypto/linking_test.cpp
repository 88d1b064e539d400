// What libsgx_tcrypto and OpenSSL add to an enclave, and how they get on with its other code.
#include "relay.hpp"
#include "sealing_only_u.h"
#include "support/enclave.hpp"
#include "tls_u.h"

#include <elf.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <fstream>
#include <thread>

namespace {

std::vector<std::string> defined_symbols(const std::string &archive) {
    std::vector<std::string> symbols;
    std::ifstream input(archive, std::ios::binary);
    // An archive starts with its index: a big-endian count, that many offsets, then that many names.
    uint32_t count = 0;
    input.seekg(68).read(reinterpret_cast<char *>(&count), 4);
    count = __builtin_bswap32(count);
    input.seekg(4L * count, std::ios::cur);
    for (std::string name; symbols.size() < count && std::getline(input, name, '\0');)
        symbols.push_back(name);
    return symbols;
}

size_t loaded_size(const std::string &path) {
    std::ifstream input(path, std::ios::binary);
    Elf64_Ehdr file{};
    input.read(reinterpret_cast<char *>(&file), sizeof file).seekg(file.e_phoff);
    size_t end = 0;
    for (Elf64_Phdr segment{};
         file.e_phnum-- > 0 && input.read(reinterpret_cast<char *>(&segment), sizeof segment);)
        end = std::max(end, segment.p_type == PT_LOAD ? segment.p_vaddr + segment.p_memsz : 0);
    return end;
}

TEST(Linking, TcryptoDefinesNoNameOfAnotherLibrary) {
    const auto symbols = defined_symbols(NSGX_SDK "/lib64/libsgx_tcrypto.a");
    EXPECT_GT(symbols.size(), 100U);
    for (const std::string &name : symbols)
        EXPECT_TRUE(name.starts_with("sgx_") || name.starts_with("nsgx_")) << name;
}

TEST(Linking, ASealingOnlyEnclaveIsSmallAndWorksInA64KiBHeap) {
    const size_t size = loaded_size(NSGX_ENCLAVE_SEALING_ONLY);
    EXPECT_GT(size, 0U);
    EXPECT_LT(size, 300U * 1024);
    const test::Enclave enclave(NSGX_ENCLAVE_SEALING_ONLY);
    sgx_status_t status = SGX_ERROR_UNEXPECTED;
    ASSERT_OK(seal_and_unseal(enclave, &status, 20000));
    EXPECT_OK(status);
    ASSERT_OK(seal_and_unseal(enclave, &status, 40000));
    EXPECT_EQ(status, SGX_ERROR_OUT_OF_MEMORY) << "the heap is not as small as this test means it to be";
}

class OpenSsl : public testing::Test {
protected:
    template <typename... Parameters, typename... Arguments>
    int call(sgx_status_t (*function)(sgx_enclave_id_t, int *, Parameters...), Arguments... arguments) {
        int result = -1;
        EXPECT_OK(function(enclave, &result, arguments...));
        return result;
    }

    test::Enclave enclave{NSGX_ENCLAVE_OPENSSL_USER};
    char certificate[4096] = {};
    long verdict = -1;
};

TEST_F(OpenSsl, Tls13HandshakeWithinTheEnclave) {
    ASSERT_EQ(call(make_identity, -60, certificate), 1);
    EXPECT_EQ(call(handshake_with_self, &verdict), 1);
    EXPECT_EQ(verdict, X509_V_OK);
    EXPECT_EQ(call(calls_to_own_functions), 0);
    EXPECT_GT(call(calls_to_replaced_functions), 0);
}

TEST_F(OpenSsl, AnExpiredCertificateIsRefused) {
    ASSERT_EQ(call(make_identity, -7200, certificate), 1);
    EXPECT_EQ(call(handshake_with_self, &verdict), 0);
    EXPECT_EQ(verdict, X509_V_ERR_CERT_HAS_EXPIRED);
}

// The host checks the certificate's dates against its own clock.
TEST_F(OpenSsl, TheHostsOpenSslTalksToItOverASocket) {
    ASSERT_EQ(call(make_identity, -60, certificate), 1);
    const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new_mem_buf(certificate, -1), BIO_free);
    const std::unique_ptr<X509, decltype(&X509_free)> trusted(
        PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr), X509_free);
    const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                    SSL_CTX_free);
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), trusted.get());
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    const std::unique_ptr<SSL, decltype(&SSL_free)> client(SSL_new(context.get()), SSL_free);

    int sockets[2];
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    fcntl(sockets[0], F_SETFL, O_NONBLOCK);
    std::jthread server([&] {
        EXPECT_EQ(call(serve_one_line, sockets[0]), 1);
        close(sockets[0]);
    });
    SSL_set_fd(client.get(), sockets[1]);
    char echo[8] = {};
    EXPECT_TRUE(SSL_connect(client.get()) == 1 && SSL_write(client.get(), "ping", 4) == 4 &&
                SSL_read(client.get(), echo, sizeof echo) == 4);
    EXPECT_STREQ(echo, "ping");
    EXPECT_EQ(SSL_version(client.get()), TLS1_3_VERSION);
    close(sockets[1]);
}

TEST_F(OpenSsl, WorksBesideTcrypto) {
    ASSERT_EQ(call(make_identity, 0, certificate), 1);
    EXPECT_EQ(call(sign_with_tcrypto_verify_with_openssl), 1);
}

TEST_F(OpenSsl, PrintsThroughTheCallback) {
    char text[100] = {};
    EXPECT_EQ(call(print_version, text), 1);
    EXPECT_TRUE(std::string(text).starts_with("NestedSGX ")) << text;
}

TEST_F(OpenSsl, HasNoFilesAndMakesNoSockets) {
    EXPECT_EQ(call(open_a_file), 0);
    EXPECT_EQ(call(connect_out, 1), 0);
    int result = 0;
    EXPECT_EQ(connect_out(test::Enclave(NSGX_ENCLAVE_OPENSSL_USER, test::release), &result, 0),
              SGX_ERROR_ENCLAVE_CRASHED);
}

} // namespace
