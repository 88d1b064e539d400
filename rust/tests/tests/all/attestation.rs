//! Reports, quotes and the verifier.

use crate::data;
use nsgx_host::{Level, Mode, Status};
use nsgx_tests::{new_probe, probe};
use nsgx_verify::{EnclaveRule, Policy, Product, Refusal, Verdict, Verifier};
use std::time::{Duration, SystemTime};

fn failed_checks<T: std::fmt::Debug>(result: Result<T, Refusal>) -> Vec<String> {
    result.unwrap_err().failures.into_iter().map(|failure| failure.check).collect()
}

/// When the stored samples' certificates were valid.
fn april_2025() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_744_329_600)
}

#[test]
fn a_report_names_its_enclave_to_its_target_only() {
    let (first, second) = (new_probe(), new_probe());
    let mut report = first.report(&second.target_info().unwrap(), &[7; 64]).unwrap();
    assert_eq!(second.check_report(report), Ok(Status::SUCCESS));
    assert_eq!((report.mrenclave(), report.data(), report.is_debug()), (probe::MRENCLAVE, [7; 64], false));
    assert_eq!((report.product_id(), report.svn()), (7, 3));
    assert_eq!(nsgx_host::quote(&report), Err(Status::MAC_MISMATCH.into()));

    report.0[320] ^= 1;
    assert_eq!(second.check_report(report), Ok(Status::MAC_MISMATCH));
    let debug = probe::create(Mode::Debug).unwrap();
    assert!(debug.report(&debug.target_info().unwrap(), &[0; 64]).unwrap().is_debug());
}

#[test]
fn a_quote_passes_only_the_policy_that_names_it() {
    let report = new_probe().report(&nsgx_host::quote_target().unwrap(), &[7; 64]).unwrap();
    let mut quote = nsgx_host::quote(&report).unwrap();
    let signer =
        |minimum_svn| EnclaveRule::Signer { mrsigner: report.mrsigner(), product_id: 7, minimum_svn };
    let policy = Policy {
        allow_simulated: true,
        enclaves: vec![signer(3)],
        report_data: Some([7; 64]),
        ..Policy::default()
    };
    let verifier = Verifier::new();
    let verify = |policy: &Policy, quote: &[u8]| verifier.quote(policy, quote, SystemTime::now());

    let accepted = verify(&policy, &quote).unwrap();
    assert_eq!((accepted.verdict, accepted.guest, accepted.tpm), (Verdict::Simulated, None, None));
    let claims = accepted.enclave.unwrap();
    assert_eq!((claims.mrenclave, claims.level, claims.svn), (probe::MRENCLAVE, Level::Process, 3));

    for (check, stricter) in [
        ("root", Policy { allow_simulated: false, ..policy.clone() }),
        ("level", Policy { minimum_level: Level::Service, ..policy.clone() }),
        ("enclave", Policy { enclaves: vec![signer(4)], ..policy.clone() }),
        ("enclave", Policy { enclaves: vec![EnclaveRule::Mrenclave([0; 32])], ..policy.clone() }),
        ("report-data", Policy { report_data: Some([8; 64]), ..policy.clone() }),
        ("platform-nonce", Policy { platform_nonce: Some([1; 32]), ..policy.clone() }),
    ] {
        assert_eq!(failed_checks(verify(&stricter, &quote)), [check]);
    }
    assert_eq!(failed_checks(verify(&Policy::default(), &quote)), ["root", "enclave"]);
    assert_eq!(failed_checks(verify(&policy, &[])), ["format"]);
    assert_eq!(failed_checks(verifier.tls_certificate(&policy, &quote, SystemTime::now())), ["format"]);
    quote[400] ^= 1;
    assert_eq!(failed_checks(verify(&policy, &quote))[0], "quote-signature");
}

#[test]
fn a_stored_snp_quote_passes_its_policy_file() {
    let policy = Policy::load(data("attestation/policy-v1.json")).unwrap();
    assert_eq!(policy.providers, [c"CN=cloud.example".to_owned()]);
    let quote = std::fs::read(data("attestation/snp-v1.quote")).unwrap();
    let verifier = Verifier::new();

    let accepted = verifier.quote(&policy, &quote, april_2025()).unwrap();
    assert_eq!((accepted.verdict, accepted.enclave.unwrap().level), (Verdict::TestRoot, Level::Service));
    let guest = accepted.guest.unwrap();
    assert_eq!(
        (guest.product, guest.measurement, guest.host_data),
        (Some(Product::Milan), [0xaa; 48], [0x77; 32])
    );

    let mut newer_firmware = policy.clone();
    newer_firmware.minimum_tcb.iter_mut().for_each(|(_, floor)| floor.snp += 1);
    for (check, stricter) in [
        ("tcb", newer_firmware),
        ("chain", Policy { test_roots: vec![], ..policy.clone() }),
        ("revocation", Policy { collateral: vec![], ..policy.clone() }),
        ("vmpl", Policy { vmpl: 1, ..policy.clone() }),
        ("measurement", Policy { guests: vec![], ..policy.clone() }),
        ("host-data", Policy { host_data: Some([0; 32]), ..policy.clone() }),
    ] {
        assert_eq!(failed_checks(verifier.quote(&stricter, &quote, april_2025()))[0], check);
    }
    assert_eq!(failed_checks(verifier.quote(&policy, &quote, SystemTime::UNIX_EPOCH))[0], "validity");
}

#[test]
fn a_bad_policy_file_gives_its_cause() {
    assert!(Policy::load("no such policy").unwrap_err().to_string().contains("no such policy"));
}

#[test]
fn the_snp_report_in_that_quote_passes_alone() {
    // docs/quote-format.md: the records are the report, then its certificates.
    let quote = std::fs::read(data("attestation/snp-v1.quote")).unwrap();
    let mut rest = &quote[1052..];
    let [report, certificates @ ..] = [(); 4].map(|()| {
        let size = u32::from_le_bytes(rest[4..8].try_into().unwrap()) as usize;
        rest.split_off(..8 + size).unwrap()[8..].to_vec()
    });
    let mut policy =
        Policy { report_data: None, ..Policy::load(data("attestation/policy-v1.json")).unwrap() };
    assert!(Verifier::new().snp_report(&policy, &report, april_2025()).is_err());

    policy.collateral.extend(certificates);
    let accepted = Verifier::new().snp_report(&policy, &report, april_2025()).unwrap();
    assert_eq!((accepted.verdict, accepted.enclave), (Verdict::TestRoot, None));
    assert!(accepted.guest.unwrap().report_data.starts_with(b"NestedSGX-AIK-v1"));
}

#[test]
fn a_stored_tpm_quote_passes_only_with_its_registers() {
    let mut policy = Policy::load(data("tpm/policy.json")).unwrap();
    let quote = std::fs::read(data("tpm/tpm-v1.quote")).unwrap();
    let accepted = Verifier::new().quote(&policy, &quote, april_2025()).unwrap();
    let tpm = accepted.tpm.unwrap();
    assert_eq!((accepted.verdict, tpm.key_hash), (Verdict::Tpm, policy.tpms[0].key_hash));
    assert_eq!(tpm.pcrs[7].unwrap()[..2], [0x8a, 0x88]);

    policy.tpms[0].pcrs[7] = Some([0; 32]);
    assert_eq!(failed_checks(Verifier::new().quote(&policy, &quote, april_2025())), ["measurement"]);
}
