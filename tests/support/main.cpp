#include "support/scratch.hpp"

#include <gtest/gtest.h>

int main(int argc, char **argv) {
    testing::InitGoogleTest(&argc, argv);
    // No test may touch the user's own root key, or depend on the user's settings.
    const test::Scratch state;
    setenv("NSGX_STATE_DIR", state.path().c_str(), 1);
    setenv("NSGX_MONITOR", "on-demand", 1);
    // On SEV-SNP the root key would also depend on the chip, and the committed sealed data would not open.
    const test::Variable root("NSGX_ROOT", "simulated");
    for (const char *name :
         {"NSGX_MODE", "NSGX_HOST_MEMORY", "NSGX_LOG", "NSGX_WAIT", "NSGX_REQUIRE", "NSGX_MONITOR_USER"})
        unsetenv(name);
    // For tests/device, which runs other folders' tests under its stand-in.
    if (const char *mode = getenv("NSGX_TEST_MODE"))
        setenv("NSGX_MODE", mode, 1);
    return RUN_ALL_TESTS();
}
