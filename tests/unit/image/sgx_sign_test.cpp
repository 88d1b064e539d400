// The sgx_sign program, run as a user's scripts run it, with the openssl program beside it.
#include "image/measure.hpp"
#include "image/sigstruct.hpp"
#include "support/text.hpp"
#include "tests/unit/image/samples.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace nsgx {
namespace {

namespace fs = std::filesystem;

/// Works in a fresh folder that holds plain.so, tiny.signed.so and tiny.xml.
class SgxSign : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_NE(mkdtemp(folder_.data()), nullptr);
        fs::current_path(folder_);
        fs::create_symlink(SGX_SIGN, "sgx_sign");
        fs::copy_file(variant_path("PLAIN"), "plain.so");
        for (const std::string name : {"tiny.signed.so", "tiny.xml"})
            fs::copy_file(sample_folder + name, name);
    }

    void TearDown() override {
        fs::current_path(original_folder_);
        fs::remove_all(folder_);
    }

    static std::string text_of(const std::string &path) { return std::string(as_text(read_whole(path))); }

    static bool shell(const std::string &command) {
        // NOLINTNEXTLINE(bugprone-command-processor)
        return std::system(
                   format("export PATH=.:$PATH; ({}) </dev/null >stdout 2>stderr", command).c_str()) == 0;
    }

    static testing::AssertionResult succeeds(const std::string &command) {
        const bool succeeded = shell(command);
        return testing::AssertionResult(succeeded) << text_of("stderr");
    }

    /// It fails with one line that has these words, and leaves no file named out.
    static testing::AssertionResult fails(const std::string &command, std::string_view words) {
        const bool succeeded = shell(command);
        const std::string error = text_of("stderr");
        bool left_output = false;
        for (const auto &entry : fs::directory_iterator("."))
            left_output |= entry.path().filename().string().starts_with("out");
        return testing::AssertionResult(!succeeded && !left_output &&
                                        error.find(words) != std::string::npos &&
                                        std::ranges::count(error, '\n') == 1)
               << error;
    }

private:
    std::string folder_ = fs::temp_directory_path() / "sgx_sign_test.XXXXXX";
    fs::path original_folder_ = fs::current_path();
};

TEST_F(SgxSign, SignsInOneStepOrTwoWithTheSameResult) {
    ASSERT_TRUE(succeeds("sgx_sign genkey -out key.pem && openssl pkey -in key.pem -pubout -out public.pem"));
    EXPECT_EQ(fs::status("key.pem").permissions(), fs::perms::owner_read | fs::perms::owner_write);

    const std::string enclave = "-enclave plain.so -config tiny.xml";
    const std::string on_leap_day = "SOURCE_DATE_EPOCH=1709251199 sgx_sign";
    ASSERT_TRUE(succeeds(
        format("{} sign {} -key key.pem -out one.so -cssfile css -print-mrenclave", on_leap_day, enclave)));
    const Bytes file = read_whole("one.so");
    const Image image = load_image(file, true);
    EXPECT_EQ(text_of("stdout"), format("MRENCLAVE {}\n", to_hex(measure(image).m)));
    EXPECT_EQ(text_of("stderr"), "");
    EXPECT_NO_THROW(verify_signature(image.metadata.sigstruct));
    EXPECT_EQ(image.metadata.sigstruct.date, 0x20240229);
    EXPECT_EQ(text_of("css"), as_text(bytes_of(image.metadata.sigstruct)));

    ASSERT_TRUE(succeeds(format("{} gendata {} -out material", on_leap_day, enclave)));
    EXPECT_EQ(text_of("material").substr(188, 32), as_text(measure(image).m));
    ASSERT_TRUE(succeeds("openssl dgst -sha256 -sign key.pem -out signature material"));
    const std::string catsig = "sgx_sign catsig -unsigned material -key public.pem ";
    ASSERT_TRUE(succeeds(catsig + enclave + " -sig signature -out two.so"));
    EXPECT_EQ(read_whole("two.so"), file);

    EXPECT_TRUE(fails(catsig + "-enclave plain.so -sig signature -out out", "another configuration"));
    EXPECT_TRUE(fails(catsig + enclave + " -sig css -out out", "css: the signature has 1808 bytes"));
    ASSERT_TRUE(succeeds("openssl dgst -sha256 -sign key.pem -out other css"));
    EXPECT_TRUE(
        fails(catsig + enclave + " -sig other -out out", "other: the enclave's signature does not match"));
    EXPECT_TRUE(fails("sgx_sign sign -enclave plain.so -key public.pem -out out", "is a public key"));
    EXPECT_TRUE(fails("sgx_sign sign -enclave plain.so -key key.pem -out out -cssfile no/css", "no/css"));
}

TEST_F(SgxSign, DumpsTheTextThatScriptsParse) {
    ASSERT_TRUE(succeeds("echo first && sgx_sign dump -enclave tiny.signed.so -dumpfile /dev/fd/1"));
    EXPECT_EQ(text_of("stdout"), "first\n" + text_of(sample_folder + "tiny.dump.txt"));
    EXPECT_TRUE(
        fails("sgx_sign dump -enclave plain.so -dumpfile out", "plain.so: the enclave is not signed"));
}

TEST_F(SgxSign, SaysWhatIsWrongWithAKey) {
    const std::pair<const char *, const char *> cases[] = {
        {"openssl genrsa -3 1024", "has 1024 bits"},
        {"openssl genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:3072 -pkeyopt rsa_keygen_primes:3",
         "exponent 65537"},
        {"openssl genpkey -algorithm ED25519", "type ED25519"},
        {"openssl genrsa -aes128 -passout pass:secret 1024", "is encrypted"},
        {"openssl genpkey -algorithm ED25519 -outform DER", "not a PEM file"},
        {"openssl genrsa 1024 | head -n 5", "no intact private key"},
        {"true", "is empty"},
    };
    for (const auto &[make, words] : cases) {
        ASSERT_TRUE(succeeds(format("{} >key.pem", make)));
        EXPECT_TRUE(fails("sgx_sign sign -enclave plain.so -key key.pem -out out", words));
    }
}

TEST_F(SgxSign, RefusesAFlawedEnclaveUnlessToldOtherwise) {
    const std::tuple<std::string, const char *, const char *> cases[] = {
        {variant_path("INIT_SECTION"), ".init section", "-ignore-init-sec-error"},
        {variant_path("TEXT_RELOCATION"), "text relocation", "-ignore-rel-error"},
        {"tiny.signed.so", "signed already", "-resign"},
    };
    for (const auto &[path, words, option] : cases) {
        fs::copy_file(path, "flawed.so", fs::copy_options::overwrite_existing);
        EXPECT_TRUE(fails("sgx_sign gendata -enclave flawed.so -out out", words));
        EXPECT_TRUE(succeeds(format("sgx_sign gendata -enclave flawed.so -out material {}", option)));
    }
}

TEST_F(SgxSign, RefusesAnEnclaveOfAnotherSdkVersion) {
    Bytes file = read_whole("plain.so");
    const ElfFile elf(file);
    const uint64_t offset = elf.file_offset(elf.find_symbol("g_global_data")->address, 8).value();
    edit<uint64_t>(file, offset, [](uint64_t &version) { version += 1 << 16; });
    replace_file("newer.so", file);
    EXPECT_TRUE(fails("sgx_sign gendata -enclave newer.so -out out", "SDK 2.21.100"));
}

// The offsets are those at which version 2 of the Rust SGX SDK reads.
TEST_F(SgxSign, FillsTheGlobalDataOfAnOlderRuntimeInItsOwnForm) {
    Bytes file = read_whole("plain.so");
    const ElfFile elf(file);
    const uint64_t offset = elf.file_offset(elf.find_symbol("g_global_data")->address, 8).value();
    edit<uint64_t>(file, offset, [](uint64_t &version) { version = 2ULL << 32 | 17 << 16 | 101; });

    const Bytes result = with_metadata(file, "");
    const MetadataBlock block = metadata_blocks(metadata_room(ElfFile(result))).at(0);
    const nsgx_patch patch = block.patches().at(0);
    const ByteView data = block.part({patch.source, patch.size}, "g_global_data");
    const auto word = [&](size_t place) { return read_record<uint64_t>(data, place).value(); };
    ASSERT_EQ(data.size(), 1688U);
    EXPECT_EQ(word(168), word(80) + 80) << "the TLS array is the thread data's own tls_addr";
    EXPECT_EQ(word(240 + offsetof(nsgx_tcs, oentry)), elf.find_symbol("enclave_entry")->address);
    EXPECT_EQ(read_record<nsgx_layout>(data, 320).value().entry.id, NSGX_LAYOUT_HEAP_MIN);
    EXPECT_EQ(word(1680), block.header().enclave_size);

    EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_VERSION, "set MiscSelect", [&] {
        with_metadata(file, "MiscSelect=1 HeapMinSize=4096 HeapMaxSize=0x2000000");
    }));
}

TEST_F(SgxSign, NeverOverwritesAnInputOrAKey) {
    ASSERT_TRUE(succeeds("echo precious >key.pem && ln -s key.pem link.pem"));
    EXPECT_TRUE(fails("sgx_sign genkey -out key.pem", "never overwrites"));
    EXPECT_FALSE(create_file("key.pem", as_bytes("other"), 0600));
    EXPECT_TRUE(fails("sgx_sign sign -enclave plain.so -key link.pem -out ./key.pem", "the same file"));
    EXPECT_TRUE(fails("sgx_sign gendata -enclave tiny.xml -out key.pem", "not an ELF file"));
    EXPECT_EQ(text_of("key.pem"), "precious\n");
}

TEST_F(SgxSign, ExplainsItsCommandLine) {
    ASSERT_TRUE(succeeds("sgx_sign --help"));
    EXPECT_NE(text_of("stdout").find("Example"), std::string::npos);
    ASSERT_TRUE(succeeds("sgx_sign -version"));
    EXPECT_NE(text_of("stdout").find(NSGX_VERSION), std::string::npos);

    const std::pair<const char *, const char *> cases[] = {
        {"", "no command"},
        {"seal", "unknown command \"seal\""},
        {"sign -enclave plain.so -out out", "sign needs -key"},
        {"gendata -enclave plain.so -out out -key key.pem", "gendata does not take -key"},
        {"gendata -enclave -out out", "-enclave needs a file name"},
        {"gendata -enclave plain.so -out", "-out needs a file name"},
        {"gendata -resign -resign", "given twice"},
        {"gendata -fast", "unknown option \"-fast\""},
        {"gendata -enclave absent.so -out out", "absent.so"},
    };
    for (const auto &[arguments, words] : cases)
        EXPECT_TRUE(fails(format("sgx_sign {}", arguments), words));
    EXPECT_TRUE(
        fails("SOURCE_DATE_EPOCH=today sgx_sign gendata -enclave plain.so -out out", "SOURCE_DATE_EPOCH"));
}

} // namespace
} // namespace nsgx
