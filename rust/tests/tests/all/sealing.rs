//! Sealed data.

use crate::{assert_failed, data};
use nsgx_host::{Error, Mode};
use nsgx_tests::{new_probe, probe};

fn seal(probe: &probe::Enclave, to_signer: bool, secret: &[u8]) -> Result<Vec<u8>, Error> {
    let mut blob = [0; 1024];
    probe.seal(to_signer, secret, &mut blob).map(|size| blob[..size].to_vec())
}

fn unseal(probe: &probe::Enclave, blob: &[u8]) -> Result<Vec<u8>, Error> {
    let mut secret = [0; 64];
    probe.unseal(blob, &mut secret).map(|size| secret[..size].to_vec())
}

#[test]
fn a_blob_opens_in_a_later_enclave_but_not_in_a_debug_one() {
    let debug = probe::create(Mode::Debug).unwrap();
    // A blob starts with its key request, whose second field is the policy.
    for (to_signer, key_policy) in [(true, 2), (false, 1)] {
        let blob = seal(&new_probe(), to_signer, b"the secret").unwrap();
        assert_eq!(blob[2], key_policy);
        assert!(!blob.windows(6).any(|part| part == b"secret"));
        assert_eq!(unseal(&new_probe(), &blob).unwrap(), b"the secret");
        assert_failed(unseal(&debug, &blob), "MAC_MISMATCH");
    }
}

#[test]
fn a_blob_that_a_c_enclave_stored_opens() {
    let blob = std::fs::read(data("sealing/release-v1.blob")).unwrap();
    assert_eq!(unseal(&new_probe(), &blob).unwrap(), b"secret");
}

#[test]
fn a_damaged_blob_is_refused() {
    const SECRET_SIZE: usize = 512;
    const PAYLOAD_SIZE: usize = 528;
    let probe = new_probe();
    let blob = seal(&probe, true, b"secret").unwrap();
    let changed = |offset: usize| [&blob[..offset], &[!blob[offset]], &blob[offset + 1..]].concat();
    assert_failed(unseal(&probe, &changed(blob.len() - 1)), "MAC_MISMATCH");
    for misshapen in
        [&[], &blob[..559], &blob[..blob.len() - 1], &changed(SECRET_SIZE), &changed(PAYLOAD_SIZE + 3)]
    {
        assert_failed(unseal(&probe, misshapen), "the size that its header states");
    }
    assert_failed(seal(&probe, true, b""), "`secret` is empty");
}
