//! Runs the sample.

use std::process::Command;

#[test]
fn the_sample_reaches_its_end() {
    let output = Command::new(env!("CARGO_BIN_EXE_payroll"))
        .env("NSGX_STATE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/sample-state"))
        .envs([("NSGX_ROOT", "simulated"), ("NSGX_MONITOR", "on-demand"), ("NSGX_MODE", "isolated")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    for line in [
        "enclave: adding 3 salaries",
        "bad input: the ECALL failed: invalid type: string \"plenty\"",
        "a new enclave unsealed 3 salaries with a mean of 115",
        "quote accepted: verdict Simulated, level Process",
    ] {
        assert!(text.contains(line), "{text}");
    }
}
