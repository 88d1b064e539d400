//! One program, since linking takes longer than the tests.

mod attestation;
mod calls;
mod failures;
mod hostile;
mod inside;
mod refusals;
mod sealing;
mod teaclave_client;

use nsgx_host::Error;

fn data(name: &str) -> String {
    format!("{}/../../tests/data/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn assert_failed<T: std::fmt::Debug>(result: Result<T, Error>, part: &str) {
    assert!(matches!(&result, Err(Error::Failed(message)) if message.contains(part)), "{result:?}");
}
