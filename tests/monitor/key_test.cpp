// nsgx key: moving a root key. The signing key of tests/data stands in for a recipient's.
#include "fixture.hpp"

#include <sys/stat.h>

#include <filesystem>

namespace {

namespace fs = std::filesystem;

const std::string samples = NSGX_TEST_DATA "/sealing/";

struct Key : testing::Test {
    void SetUp() override {
        ASSERT_EQ(test::run({"openssl", "pkey", "-in", private_key, "-pubout", "-out", public_key}).status,
                  0);
    }

    static test::Outcome key(Command arguments, const std::string &input = "") {
        arguments.insert(arguments.begin(), {NSGX_SDK "/bin/nsgx", "key"});
        return test::run(arguments, input);
    }

    test::Outcome import(const std::string &exported, const Command &more = {}) const {
        Command arguments{"import", "/dev/stdin", "--key", private_key, "--state-dir", there};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return key(arguments, exported);
    }

    static void expect_failure(const test::Outcome &outcome, const char *cause, int status = 1) {
        EXPECT_EQ(outcome.status, status);
        EXPECT_EQ(outcome.output, "");
        EXPECT_PRED_FORMAT2(IsSubstring, cause, outcome.errors);
    }

    const test::Scratch folder;
    const std::string private_key = samples + "signing-key.pem", public_key = folder / "public.pem",
                      here = folder / "here", there = folder / "there",
                      sample = test::read_file(samples + "exported-v1.pem");
    const test::Variable state{"NSGX_STATE_DIR", here};
};

TEST_F(Key, LetsAnotherMachineOpenSealedData) {
    Blob blob{};
    ASSERT_EQ(value_of(seal, Enclave(NSGX_ENCLAVE_TENANT, test::release), 42, blob.data()), SGX_SUCCESS);
    const auto unseal_under = [&](const std::string &keys) {
        const test::Variable other("NSGX_STATE_DIR", keys);
        return value_of(unseal, Enclave(NSGX_ENCLAVE_TENANT, test::release), blob.data());
    };
    const test::Outcome exported = key({"export", "--to", public_key});
    const std::string fingerprint = key({"fingerprint"}).output.substr(0, 32);
    EXPECT_PRED_FORMAT2(IsSubstring, "the root key " + fingerprint + "\n", exported.errors);
    EXPECT_EQ(import(exported.output, {"--fingerprint", fingerprint}).status, 0);
    EXPECT_EQ(unseal_under(there), 42);
    EXPECT_EQ(unseal_under(folder / "elsewhere"), -1);
}

TEST_F(Key, OpensTheStoredSampleAsOpensslDoes) {
    EXPECT_EQ(import(sample).status, 0);
    const std::string root_key = test::read_file(samples + "root-v1.key");
    EXPECT_EQ(test::read_file(there + "/root.key"), root_key);
    EXPECT_EQ(fs::status(there + "/root.key").permissions(), fs::perms(0600));

    const std::string bytes = test::run({"openssl", "base64", "-d"},
                                        key({"export", "--to", public_key, "--state-dir", there}).output)
                                  .output;
    std::string label = "rsa_oaep_label:";
    for (const uint8_t byte : bytes.substr(0, 48))
        label += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    const test::Outcome opened = test::run(
        {"openssl", "pkeyutl", "-decrypt", "-inkey", private_key, "-pkeyopt", "rsa_padding_mode:oaep",
         "-pkeyopt", "rsa_oaep_md:sha256", "-pkeyopt", "rsa_mgf1_md:sha256", "-pkeyopt", label},
        bytes.substr(48));
    EXPECT_EQ(opened.output, root_key.substr(16, 32)) << opened.errors;
}

TEST_F(Key, ImportNeverReplacesAKey) {
    ASSERT_EQ(test::run({"env", "NSGX_STATE_DIR=" + there, NSGX_SDK "/bin/nsgx", "info"}).status, 0);
    const std::string before = test::read_file(there + "/root.key");
    expect_failure(import(sample), "is another root key, and stays");
    EXPECT_EQ(import(key({"export", "--to", public_key, "--state-dir", there}).output).status, 0);
    EXPECT_EQ(test::read_file(there + "/root.key"), before);

    test::write_file(there + "/root.key", before.substr(0, 70));
    expect_failure(import(sample), "damaged");
    EXPECT_EQ(test::read_file(there + "/root.key"), before.substr(0, 70));
}

TEST_F(Key, NamesWhatIsWrongAndStoresNothing) {
    const std::string bytes = test::run({"openssl", "base64", "-d"}, sample).output;
    const auto changed = [&](size_t offset) {
        std::string copy = bytes;
        copy.at(offset) ^= 2;
        return copy;
    };
    expect_failure(import(changed(0)), "does not come from `nsgx key export`");
    expect_failure(import(changed(12)), "format version 3");
    expect_failure(import(changed(16)), "was exported to another key");
    expect_failure(import(changed(100)), "is damaged");
    expect_failure(import(bytes.substr(0, 400)), "is damaged");
    expect_failure(import(sample, {"--fingerprint", "00"}), ", not 00");
    expect_failure(import(sample, {"--fingerprint", ""}), "usage:", 2);
    expect_failure(import(sample, {"--key", public_key}), "cannot read a private key");
    expect_failure(key({"export"}), "usage:", 2);
    expect_failure(key({"export", "--to", public_key}), "root.key");
    EXPECT_FALSE(fs::exists(there) || fs::exists(here));

    ASSERT_EQ(import(sample).status, 0);
    const std::string weak =
        test::run({"openssl", "pkey", "-pubout"}, test::run({"openssl", "genrsa", "1024"}).output).output;
    expect_failure(key({"export", "--to", "/dev/stdin", "--state-dir", there}, weak), "3072 bits or more");
    const test::Variable root("NSGX_ROOT", "tpm");
    expect_failure(key({"export", "--to", public_key, "--state-dir", there}), "bound to this machine's TPM");
    expect_failure(import(sample), "bound to this machine's TPM");
}

TEST_F(Service, HasAKeyThatOnlyItsUserCanExportToAReplica) {
    start();
    Blob blob{};
    ASSERT_EQ(value_of(seal, Enclave(tenant, test::release), 42, blob.data()), SGX_SUCCESS);
    const std::string private_key = folder / "private.pem", public_key = folder / "public.pem",
                      file = folder / "exported";
    fs::copy(samples + "signing-key.pem", private_key);
    test::run({"openssl", "pkey", "-in", private_key, "-pubout", "-out", public_key});

    const Command command{nsgx, "key", "export", "--to", public_key, "--state-dir", state};
    test::write_file(file, "");
    for (const std::string &path : {private_key, public_key, file})
        chmod(path.c_str(), 0644);
    Key::expect_failure(test::run(command_as(alice, command)), "belongs to user 61001");
    test::write_file(file, test::run(command_as(service_user, command)).output);

    const std::string replica = home_of(service_user);
    const Command import{nsgx, "key", "import", file, "--key", private_key, "--state-dir", replica};
    Key::expect_failure(test::run(import), "run this as that user");
    EXPECT_EQ(test::run(command_as(service_user, import)).status, 0);
    service.reset();
    start({"--state-dir", replica});
    EXPECT_EQ(value_of(unseal, Enclave(tenant, test::release), blob.data()), 42);
}

} // namespace
