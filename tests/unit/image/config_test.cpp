// From a configuration to the metadata that Intel's signer writes for it.
#include "image/measure.hpp"
#include "support/text.hpp"
#include "tests/unit/image/samples.hpp"

#include <openssl/sha.h>

namespace nsgx {
namespace {

struct Pinned {
    const char *name;
    const char *settings;
    const char *mr_enclave;
    const char *file_hash; ///< the start of its SHA-256, with date, key and signature blanked
};

// What sgx_sign of Intel's SDK 2.20 made of the sample.
constexpr Pinned pinned[] = {
    {"Defaults", "", "28593ccaf29a1a0725c476263e4ff4c5ab15da11a1408bb7db05c6352a8845f3", "2098c5e43262c917"},
    {"OneThreadNothingGrows",
     "StackMinSize=0x2000 StackMaxSize=0x2000 HeapMinSize=0x8000 HeapMaxSize=0x8000 MiscSelect=1",
     "12960deaf1936c2101d06eb2ef6208b2961dec3f922d1e266ccd71e0d9137ead", "4e21a8a204351afe"},
    {"StaticThreads", "TCSNum=10 TCSPolicy=0 HeapMaxSize=0x100000 DisableDebug=1 ProdID=65535 ISVSVN=9",
     "44faa688429d184dc70ad6dd2f506712c0ea71708da53a80157cb4a47810fcdf", "b0e3fc0811a6278f"},
    {"DynamicOnly",
     "TCSNum=5 TCSMaxNum=40 TCSMinPool=3 HeapInitSize=0x9000 HeapMaxSize=0x40000000 MiscSelect=1",
     "7ee78648b98d80f58670ef6b5582769454a789f438bf90cb75a4e7d9372c7836", "492e122d030852f2"},
    {"DynamicAndStatic", "TCSNum=3 TCSMinPool=0 HeapInitSize=0x9000 MiscSelect=1 MiscMask=0",
     "c1bd05d476d4d6412a4f54512b1fcf2552fc1a147357f417ff31c09b4d9f353c", "e1d674e3f31ee1d7"},
    {"ReservedAfterOneThread",
     "ReservedMemMinSize=0x1000 ReservedMemInitSize=0x3000 ReservedMemMaxSize=0x9000 MiscSelect=1 MiscMask=0",
     "210d73c7894c22ad188e72a09c417a6bb0c0cc355983b0f20b508d0701c99162", "4a148b50bbe21e2e"},
    {"ReservedExecutable", "TCSNum=2 ReservedMemMaxSize=0x100000 ReservedMemExecutable=1",
     "5ec84672047c0be39169f40bf6de5eccd8d919a555efea312197e5a924ad6d50", "bbde0e771e40a159"},
    {"UserRegion", "UserRegionSize=0x200000000 MiscSelect=1 MiscMask=1",
     "ad428dab5da395af04251fef35093c94a99dfea44f501fa63f5ffa46e516b58c", "3e6a7f13cad70798"},
    {"KeySeparation",
     "EnableKSS=1 ISVFAMILYID_L=1 ISVFAMILYID_H=2 ISVEXTPRODID_L=3 ISVEXTPRODID_H=0xFFFFFFFFFFFFFFFF",
     "28593ccaf29a1a0725c476263e4ff4c5ab15da11a1408bb7db05c6352a8845f3", "832d4440ab3e8836"},
    {"Elrange",
     "ELRangeStartAddress=0x1000000000 ELRangeSize=0x1000000000 EnclaveImageAddress=0x1000007000 "
     "MiscSelect=1 MiscMask=0",
     "331d2b114b40341d8f6e1435e15cd3e042921e4133888aea73616f9e6f1d271f", "6f139b7eef737c2a"},
    {"ProtectionKeys", "PKRU=1", "8650fe2c4f8ce8a77853c6044b424966914c09a258e5b32f19846f09c593cbe1",
     "2a7cdd791e7eff93"},
    {"MatrixState", "AMX=2 PKRU=2", "53c4327beeb28d9e5cc2af1ee769284c8f33af703164b60016d6f78af52a9f2b",
     "cead7f384ee95181"},
    {"AexNotify", "EnableAEXNotify=1", "c2bda636f35636379905c8201fb703ae8cd6b426d5a5798028e9ffebf3158193",
     "cefec5a16a6bc73f"},
    {"LaunchEnclave", "LaunchKey=1 HW=16 ProvisionKey=1 IntelSigned=1 ReleaseType=1",
     "28593ccaf29a1a0725c476263e4ff4c5ab15da11a1408bb7db05c6352a8845f3", "a4ac5b2fde266f6f"},
};

TEST(SignerConfig, GivesTheMeasurementAndMetadataOfIntelsSigner) {
    for (const Pinned &expected : pinned) {
        SCOPED_TRACE(expected.name);
        const Bytes file = with_metadata(signed_sample(), expected.settings);
        uint8_t hash[SHA256_DIGEST_LENGTH];
        SHA256(file.data(), file.size(), hash);
        EXPECT_EQ(to_hex(hash).substr(0, 16), expected.file_hash);

        const ElfFile elf(file);
        for (const MetadataBlock &block : metadata_blocks(metadata_room(elf)))
            EXPECT_EQ(to_hex(measure(lay_out_image(elf, block.bytes())).m), expected.mr_enclave);
    }
}

TEST(SignerConfig, ReadsFilesAsEditorsSaveThem) {
    const Config config =
        parse_config("\xef\xbb\xbf<?xml version=\"1.0\"?>\r\n<!-- <ProdID>9</ProdID> -->\r\n"
                     "<EnclaveConfiguration>\r\n"
                     "  <ProdID> 0XaB </ProdID> a stray remark\r\n"
                     "  <ISVSVN><!-- octal -->010</ISVSVN>\r\n"
                     "  <HeapMaxSize>\r\n8192\r\n</HeapMaxSize>\r\n"
                     "</EnclaveConfiguration>",
                     "config.xml");
    EXPECT_EQ(config.product_id, 0xab);
    EXPECT_EQ(config.isv_svn, 8);
    EXPECT_EQ(config.heap.init, 8192);
}

TEST(SignerConfig, NamesTheLineAndCauseOfABadSetting) {
    const std::pair<const char *, const char *> cases[] = {
        {"ProdID=1 Colour=2", "config.xml:3: unknown tag <Colour>"},
        {"tcsnum=2", "config.xml:2: unknown tag <tcsnum>; write <TCSNum>"},
        {"ProdID=1 ISVSVN=1 ProdID=1", "config.xml:4: ProdID was already given on line 2"},
        {"ProdID=", ":2: ProdID takes one number"},
        {"ProdID=1<!---->2", ":2: ProdID takes one number"},
        {"HeapMaxSize=16M", ":2: HeapMaxSize is \"16M\", not a number"},
        {"ISVFAMILYID_L=-1", "not a number"},
        {"ISVFAMILYID_L=0x10000000000000000", "outside"},
        {"ProdID=65536", "outside 0x0 to 0xffff"},
        {"TCSNum=0", "outside 0x1 to"},
        {"StackMaxSize=10000", "not a multiple of 0x1000"},
        {"StackMinSize=0x80000", ":2: StackMinSize (0x80000) exceeds StackMaxSize (0x40000 by default)"},
        {"HeapMaxSize=0x2000 HeapInitSize=0x3000", ":3: HeapInitSize (0x3000) exceeds HeapMaxSize (0x2000)"},
        {"ReservedMemMinSize=4096", "exceeds ReservedMemMaxSize"},
        {"TCSNum=3 TCSMaxNum=2", "exceeds TCSMaxNum"},
        {"TCSMinPool=2", "exceeds TCSMaxNum (0x1 by default)"},
        {"LaunchKey=1", "needs HW"},
        {"UserRegionSize=4096", "MiscSelect"},
        {"ISVEXTPRODID_H=1", ":2: ISVEXTPRODID_H needs EnableKSS"},
        {"ELRangeStartAddress=0", "needs ELRangeSize"},
        {"ELRangeSize=0x3000", "power of two"},
        {"ELRangeSize=0x4000 ELRangeStartAddress=0x1000", ":3: ELRangeStartAddress must be a multiple"},
        {"HeapMaxSize=0x100000000000", "16 TiB"},
        {"TCSNum=0xffffffff StackMaxSize=0x10000000000", "16 TiB"},
    };
    for (const auto &item : cases)
        EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_PARAMETER, item.second,
                               [&] { with_metadata(signed_sample(), item.first); }));
}

TEST(SignerConfig, NamesTheLineOfBadXml) {
    using namespace std::string_view_literals;
    const std::pair<std::string_view, const char *> cases[] = {
        {"<EnclaveConfiguration>\n<ProdID>1</ISVSVN>", "config.xml:2: malformed XML"},
        {"\n\n<Configuration/>", "config.xml:3: the outermost element"},
        {"<EnclaveConfiguration><ProdID unit='x'>1</ProdID></EnclaveConfiguration>", "nothing else"},
        {"\xff\xfe<\0E\0"sv, "UTF-16"},
        {"", "config.xml:1: malformed XML"},
    };
    for (const auto &item : cases)
        EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_PARAMETER, item.second,
                               [&] { parse_config(item.first, "config.xml"); }));
}

TEST(SignerConfig, RefusesAnElrangeThatTheImageOutgrows) {
    EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_METADATA, "does not fit the ELRANGE",
                           [] { with_metadata(signed_sample(), "ELRangeSize=0x1000000"); }));
}

TEST(SignerConfig, ListsLimitsThatNeedDynamicMemory) {
    const std::string growing = "HeapInitSize=4096 TCSMaxNum=2";
    EXPECT_EQ(unreachable_limits(config_of(growing)),
              (std::vector<std::string_view>{"HeapMaxSize", "TCSMaxNum"}));
    EXPECT_TRUE(unreachable_limits(config_of(growing + " MiscSelect=1")).empty());
    EXPECT_TRUE(unreachable_limits(config_of("TCSNum=10")).empty());
}

} // namespace
} // namespace nsgx
