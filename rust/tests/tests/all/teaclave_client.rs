//! Our enclave under the host crate of the Rust SGX SDK, from crates.io.

use nsgx_tests::PROBE_FILE;
use sgx_types::{sgx_enclave_id_t, sgx_misc_attribute_t, sgx_status_t};
use sgx_urts::SgxEnclave;

// As its users declare the proxies that edger8r writes.
unsafe extern "C" {
    fn nsgx_rust_5probe_sum(
        id: sgx_enclave_id_t,
        sum: *mut u64,
        values: *const u32,
        count: u8,
    ) -> sgx_status_t;
}

fn sum(id: sgx_enclave_id_t, values: &[u32; 3]) -> (sgx_status_t, u64) {
    let mut sum = 0;
    // SAFETY: there are three values.
    (unsafe { nsgx_rust_5probe_sum(id, &mut sum, values.as_ptr(), 3) }, sum)
}

#[test]
fn sgx_urts_creates_calls_and_destroys() {
    let (mut token, mut updated, mut attributes) = ([0; 1024], 0, sgx_misc_attribute_t::default());
    let enclave = SgxEnclave::create(PROBE_FILE, 1, &mut token, &mut updated, &mut attributes).unwrap();
    assert_ne!(attributes.secs_attr.flags & sgx_types::SGX_FLAGS_DEBUG, 0);
    assert_eq!(enclave.get_target_info().unwrap().mr_enclave.m, nsgx_tests::probe::MRENCLAVE);

    let id = enclave.geteid();
    assert_eq!(sum(id, &[1, 20, 300]), (sgx_status_t::SGX_SUCCESS, 321));
    enclave.destroy();
    assert_eq!(sum(id, &[0; 3]).0, sgx_status_t::SGX_ERROR_INVALID_ENCLAVE_ID);

    let missing = SgxEnclave::create("no such file", 0, &mut token, &mut updated, &mut attributes);
    assert_eq!(missing.err(), Some(sgx_status_t::SGX_ERROR_ENCLAVE_FILE_ACCESS));
}
