//! Gives an enclave JSON, moves its state to a second one in a sealed blob, then quotes and verifies that.
#![forbid(unsafe_code)]

use nsgx_host::Mode;
use nsgx_verify::{EnclaveRule, Policy, Verifier};
use std::io::Read;
use std::time::SystemTime;

mod payroll {
    nsgx_host::include_edl!("payroll", crate::App);
}

struct App;

impl payroll::Ocalls for App {
    fn log(line: &str) {
        println!("enclave: {line}");
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let first = payroll::create(Mode::Release)?;
    first.add(r#"{"Ada": 120, "Grace": 135, "Edsger": 90}"#)?;
    if let Err(error) = first.add(r#"{"Alan": "plenty"}"#) {
        println!("bad input: {error}");
    }

    let mut blob = vec![0; 4096];
    let size = first.save(&mut blob)?;
    drop(first);
    println!("sealed the payroll into {size} bytes, and destroyed the enclave");

    let second = payroll::create(Mode::Release)?;
    second.restore(&blob[..size])?;
    let summary = second.summarise()?;
    println!("a new enclave unsealed {} salaries with a mean of {}", summary.people, summary.mean);

    // The challenge and the policy are a remote party's. It would not allow a simulated root of trust.
    let mut challenge = [0; 64];
    std::fs::File::open("/dev/urandom")?.read_exact(&mut challenge)?;
    let policy = Policy {
        enclaves: vec![EnclaveRule::Mrenclave(payroll::MRENCLAVE)],
        report_data: Some(challenge),
        allow_simulated: true,
        any_measurement: true,
        ..Policy::default()
    };

    let quote = nsgx_host::quote(&second.answer(&nsgx_host::quote_target()?, &challenge)?)?;
    let accepted = Verifier::new().quote(&policy, &quote, SystemTime::now())?;
    let level = accepted.enclave.ok_or("the quote names no enclave")?.level;
    println!("quote accepted: verdict {:?}, level {level:?}", accepted.verdict);
    Ok(())
}
