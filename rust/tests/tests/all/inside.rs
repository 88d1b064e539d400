//! The scenarios of enclave/src/scenarios.rs.

use nsgx_tests::{CALLED_BACK, new_probe};

#[test]
fn ocalls() {
    CALLED_BACK.run("ocalls").unwrap();
}

macro_rules! scenarios {
    ($($test:ident: $name:literal,)*) => {$(
        #[test]
        fn $test() {
            new_probe().run($name).unwrap();
        }
    )*};
}

scenarios! {
    std_has_threads_locks_and_thread_locals: "threads",
    std_unwinds: "unwinding",
    std_has_clocks: "time",
    std_has_a_private_tmp: "files",
    std_keeps_to_the_policy: "policy",
    random_numbers_differ: "random",
    an_enclave_verifies_its_own_report: "own report",
}
