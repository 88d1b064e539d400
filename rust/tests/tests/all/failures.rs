//! Errors, panics and crashes in an enclave.

use nsgx_host::{Error, Mode, Status};
use nsgx_tests::{discreet, new_probe};
use std::process::Command;

#[test]
fn an_error_or_a_panic_brings_its_message_and_no_buffer() {
    let (probe, mut mark) = (new_probe(), 9);
    assert_eq!(probe.fail(false, "no “luck”", &mut mark), Err(Error::Failed("no “luck”".into())));
    assert_eq!(probe.fail(false, "", &mut mark), Err(Error::Failed(String::new())));
    let panicked = probe.fail(true, "on purpose", &mut mark).unwrap_err();
    assert_eq!(panicked, Error::Panicked("on purpose".into()));
    assert_eq!(panicked.to_string(), "the enclave panicked: on purpose");
    assert_eq!(mark, 9);
    assert_eq!(probe.sum(&[1, 2]), Ok(3));
}

#[test]
fn an_abort_ends_the_enclave_and_not_the_app() {
    let probe = new_probe();
    assert_eq!(probe.crash(), Err(Status::ENCLAVE_CRASHED.into()));
    assert_eq!(probe.sum(&[]), Err(Status::ENCLAVE_CRASHED.into()));
}

#[test]
fn so_does_a_full_stack_or_heap() {
    assert_eq!(new_probe().run("deep stack"), Err(Status::ENCLAVE_CRASHED.into()));
    assert_eq!(new_probe().run("full heap"), Err(Status::ENCLAVE_CRASHED.into()));
}

#[test]
#[ignore = "the next test runs it, to read its standard error"]
fn both_kinds_of_enclave_panic() {
    new_probe().fail(true, "for all to see", &mut 0).unwrap_err();
    let discreet = discreet::create(Mode::Release).unwrap();
    assert_eq!(discreet.fail(true), Err(Error::Panicked(String::new())));
    assert_eq!(discreet.fail(false), Err(Error::Failed(String::new())));
}

#[test]
fn withheld_messages_reach_neither_the_error_nor_standard_error() {
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.args(["--ignored", "both_kinds_of_enclave_panic"]).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{output:?}");
    assert!(errors.contains("for all to see") && !errors.contains("hunter2"), "{errors}");
}
