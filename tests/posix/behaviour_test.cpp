// One program, run natively and in an enclave; and the policy's file.
#include "support/process.hpp"
#include "support/scratch.hpp"

#include <gmock/gmock.h>
#include <signal.h>

namespace {

using testing::EndsWith;
using testing::HasSubstr;

const std::string tool = NSGX_SDK "/bin/nsgx";
const std::string sample = NSGX_TEST_DATA "/posix/policy-v1.json";

test::Outcome run_in_new_folder(const std::string &program, std::vector<std::string> arguments) {
    const test::Scratch folder;
    arguments.insert(arguments.begin(), {"env", "-C", folder.path(), program});
    return test::run(arguments);
}

class Scenario : public testing::TestWithParam<const char *> {};

TEST_P(Scenario, RunsAsItDoesNatively) {
    const test::Outcome native = run_in_new_folder(NATIVE, {GetParam()});
    ASSERT_THAT(native.output, EndsWith("\ndone\n"));
    const test::Outcome enclosed = run_in_new_folder(ENCLOSED, {GetParam()});
    EXPECT_EQ(enclosed.output, native.output);
    EXPECT_EQ(enclosed.errors, "");
    EXPECT_EQ(enclosed.status, 0);
}

INSTANTIATE_TEST_SUITE_P(Posix, Scenario,
                         testing::Values("files", "directories", "sockets", "readiness", "memory", "time",
                                         "signals"),
                         [](const auto &test) { return std::string(test.param); });

TEST(Posix, BatchedSocketsCarryTheSameBytes) {
    EXPECT_EQ(run_in_new_folder(BATCHED, {"sockets"}).output, run_in_new_folder(NATIVE, {"sockets"}).output);
}

TEST(Posix, AProgramEndsByTheSignalThatWouldEndItNatively) {
    for (const auto &[way, number] : {std::pair{"abort", SIGABRT},
                                      {"pipe", SIGPIPE},
                                      {"raise", SIGUSR2},
                                      {"trap", SIGILL},
                                      {"alarm", SIGALRM}}) {
        const test::Outcome enclosed = run_in_new_folder(ENCLOSED, {"end", way});
        EXPECT_EQ(enclosed.status, 128 + number) << way << enclosed.errors;
        EXPECT_EQ(enclosed.output, run_in_new_folder(NATIVE, {"end", way}).output) << way;
    }
}

/// What the program prints after it was sent SIGTERM, and its status.
std::string terminated(const std::string &program, const std::string &way) {
    const char *script =
        R"(mkfifo out; "$0" await "$1" > out & { read -r _; kill $!; cat; } < out; wait $!; echo $?)";
    return run_in_new_folder("sh", {"-c", script, program, way}).output;
}

TEST(Posix, ASignalFromOutsideReachesTheProgramWhereverItIs) {
    for (const char *way : {"poll", "semaphore", "busy", "jump"}) {
        const std::string native = terminated(NATIVE, way);
        EXPECT_THAT(native, HasSubstr("caught: 15\n"));
        EXPECT_EQ(terminated(ENCLOSED, way), native) << way;
    }
    EXPECT_EQ(terminated(ENCLOSED, "default"), "143\n");
    EXPECT_EQ(terminated(ENCLOSED, "default after blocking"), "143\n");
}

TEST(PolicyFile, AnEnclaveShowsThePolicyThatItWasLinkedWith) {
    const test::Outcome normal = test::run({tool, "policy", sample});
    EXPECT_EQ(normal.output, test::read_file(NSGX_TEST_DATA "/posix/policy-v1.normal.json"));
    EXPECT_EQ(test::run({tool, "policy", NSGX_ENCLAVE_POSIX_PROBE}).output, normal.output);
    EXPECT_THAT(test::run({tool, "policy", BARE}).output, testing::Not(HasSubstr("[")));
}

std::string measurement_of(const std::string &program) {
    const char *script = R"("$0" dump -enclave "$1" -dumpfile /dev/stdout | grep -m1 -A2 enclave_hash)";
    const std::string signer = NSGX_SDK "/bin/x64/sgx_sign";
    return test::run({"sh", "-c", script, signer, program}).output;
}

TEST(PolicyFile, OneSettingChangesTheMeasurement) {
    EXPECT_THAT(measurement_of(ENCLOSED), HasSubstr("0x"));
    EXPECT_NE(measurement_of(ENCLOSED), measurement_of(BATCHED));
}

TEST(PolicyFile, EverySpellingCompilesToTheStoredForm) {
    for (const std::string &file : {sample, std::string(NSGX_TEST_DATA "/posix/policy-v1.normal.json")})
        EXPECT_EQ(test::run({tool, "policy", file, "--source", "/dev/stdout"}).output,
                  test::read_file(NSGX_TEST_DATA "/posix/policy-v1.note.txt"));
}

TEST(PolicyFile, MistakesAreRefusedWithTheirCause) {
    const std::string hash = '"' + std::string(64, 'a') + '"';
    std::string many = R"("read": ["0")";
    for (int index = 1; index <= 4096; index++)
        many += ",\"" + std::to_string(index) + '"';
    const std::pair<std::string, std::string> mistakes[] = {
        {R"("reed": [])", R"(unknown setting, "reed")"},
        {R"("read": [], "read": [])", "given twice"},
        {R"("read": "/etc")", "must be a list"},
        {R"("read": [""])", "1 to 4000 bytes"},
        {R"("read": ["a\u0000b"])", "none of them zero"},
        {R"("read": ["~/data"])", "nothing is expanded"},
        {R"("encrypted": ["vault "])", "a space at one end"},
        {R"("write": ["logs/*"])", "no wildcards"},
        {R"("pinned": {"a": "abc"})", "64 digits"},
        {R"("write": ["a"], "pinned": {"./a": )" + hash + "}", "cannot be written"},
        {R"("encrypted": ["v"], "read": ["v/x"])", "lies in the encrypted folder"},
        {R"("encrypted": [{"path": "v", "key": "mine"}])", R"("signer" or "enclave")"},
        {R"("listen": ["8080"])", "HOST:PORT"},
        {R"("listen": ["*:65536"])", "0 to 65535"},
        {R"("connect": ["localhost:443"])", "a name would mean"},
        {R"("connect": ["::1:443"])", "[::1]"},
        {R"("connect": ["127.0.0.1/8:443"])", "beyond its prefix"},
        {R"("environment": ["*_PROXY"])", "PREFIX*"},
        {R"("environment": ["A=1", "A=2"])", "two values"},
        {R"("executable_memory": "no")", "true or false"},
        {many + "]", "may have 4096"},
    };
    for (const auto &[setting, cause] : mistakes) {
        const test::Outcome outcome =
            test::run({tool, "policy", "/dev/stdin"}, R"({"version": 1, )" + setting + "}");
        EXPECT_EQ(outcome.status, 1) << cause;
        EXPECT_THAT(outcome.errors, HasSubstr(cause));
    }
    EXPECT_THAT(test::run({tool, "policy", "/dev/stdin"}, R"({"version": 2})").errors,
                HasSubstr("has version 2"));
}

} // namespace
