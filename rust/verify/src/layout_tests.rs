//! Has the C compiler hold ffi.rs against the header.

use crate::{Level, Product, Verdict, ffi};
use std::io::Write;
use std::process::{Command, Stdio};

#[test]
fn structures_and_numbers_are_those_of_the_header() {
    let numbers = [
        ("NSGX_CHECK_COUNT", ffi::CHECK_COUNT),
        ("NSGX_FAILED", ffi::FAILED as usize),
        ("NSGX_LEVEL_PROCESS", Level::Process as usize),
        ("NSGX_LEVEL_SERVICE", Level::Service as usize),
        ("NSGX_LEVEL_VMPL", Level::Vmpl as usize),
        ("NSGX_PRODUCT_MILAN", Product::Milan as usize),
        ("NSGX_PRODUCT_GENOA", Product::Genoa as usize),
        ("NSGX_PRODUCT_TURIN", Product::Turin as usize),
        ("NSGX_PRODUCT_COUNT - 1", Product::Turin as usize),
        ("NSGX_VERIFIED", Verdict::Verified as usize),
        ("NSGX_ACCEPTED_TEST_ROOT", Verdict::TestRoot as usize),
        ("NSGX_ACCEPTED_SIMULATED", Verdict::Simulated as usize),
        ("NSGX_ACCEPTED_TPM", Verdict::Tpm as usize),
    ];
    let mut source = String::from("#include <nsgx_verify.h>\n");
    for (expression, value) in
        ffi::layouts().into_iter().chain(numbers.map(|(name, value)| (name.into(), value)))
    {
        source += &format!("_Static_assert({expression} == {value}, \"{expression}\");\n");
    }
    let mut compiler = Command::new("cc")
        .args(["-fsyntax-only", "-xc", "-", "-I", concat!(env!("NSGX_SDK_DIR"), "/include")])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());
}
