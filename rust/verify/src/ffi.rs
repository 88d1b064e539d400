//! nsgx_verify.h. Its enumerations are plain numbers here, since C may return any.

use std::ffi::{CStr, c_char, c_int, c_void};

pub const CHECK_COUNT: usize = 23;
pub const PCR_COUNT: usize = 24;
pub const FAILED: u32 = 3;

/// Defines structures, and for the tests what C must say of their layout.
macro_rules! c_structures {
    ($($(#[$meta:meta])* $name:ident = $c_name:literal {
        $($(#[$field_meta:meta])* $field:ident: $type:ty,)*
    })*) => {
        $(
            $(#[$meta])*
            #[derive(Clone, Copy)]
            #[repr(C)]
            pub struct $name {
                $($(#[$field_meta])* pub $field: $type,)*
            }
        )*

        #[cfg(test)]
        pub fn layouts() -> Vec<(String, usize)> {
            vec![$(
                (format!("sizeof({})", $c_name), size_of::<$name>()),
                $(
                    (format!("offsetof({}, {})", $c_name, stringify!($field)), std::mem::offset_of!($name, $field)),
                    (format!("sizeof((({} *)0)->{})", $c_name, stringify!($field)), size_of::<$type>()),
                )*
            )*]
        }
    };
}

c_structures! {
    /// Security versions of an SEV-SNP platform's firmware.
    #[derive(Debug, Default, PartialEq, Eq)]
    Tcb = "nsgx_tcb_t" {
        /// Only Turin has this.
        fmc: u8,
        /// The secure processor's boot loader.
        bootloader: u8,
        /// The secure processor's operating system.
        tee: u8,
        /// The SNP firmware.
        snp: u8,
        /// The lowest microcode of all cores.
        microcode: u8,
    }
    Bytes = "nsgx_bytes_t" { data: *const u8, size: usize, }
    GuestRule = "nsgx_guest_rule_t" { measurement: [u8; 48], highest_level: u32, }
    EnclaveRule = "nsgx_enclave_rule_t" { hash: [u8; 32], by_signer: c_int, product_id: u16, minimum_svn: u16, }
    TcbRule = "nsgx_tcb_rule_t" { product: u32, minimum: Tcb, }
    TestRoot = "nsgx_test_root_t" { product: u32, key_hash: [u8; 32], }
    Policy = "nsgx_policy_t" {
        allow_simulated: c_int,
        test_roots: *const TestRoot,
        test_root_count: usize,
        collateral: *const Bytes,
        collateral_count: usize,
        require_crl: c_int,
        vmpl: u32,
        allow_debug_guest: c_int,
        allow_migration: c_int,
        providers: *const *const c_char,
        provider_count: usize,
        tcb_floors: *const TcbRule,
        tcb_floor_count: usize,
        guests: *const GuestRule,
        guest_count: usize,
        any_measurement: c_int,
        host_data: *const [u8; 32],
        minimum_level: u32,
        enclaves: *const EnclaveRule,
        enclave_count: usize,
        any_enclave: c_int,
        allow_debug: c_int,
        report_data: *const [u8; 64],
        platform_nonce: *const [u8; 32],
    }
    Pcrs = "nsgx_pcrs_t" { mask: u32, values: [[u8; 32]; PCR_COUNT], }
    TpmRule = "nsgx_tpm_rule_t" { key_hash: [u8; 32], by_ca: c_int, highest_level: u32, pcrs: Pcrs, }
    TpmPolicy = "nsgx_tpm_policy_t" { rules: *const TpmRule, rule_count: usize, }
    TpmClaims = "nsgx_tpm_claims_t" {
        has_tpm: c_int,
        key_hash: [u8; 32],
        pcrs: Pcrs,
        reset_count: u32,
        firmware_version: u64,
    }
    GuestClaims = "nsgx_guest_claims_t" {
        version: u32,
        vmpl: u32,
        guest_svn: u32,
        policy: u64,
        platform_info: u64,
        product: u32,
        signed_by_vlek: c_int,
        reported_tcb: Tcb,
        current_tcb: Tcb,
        committed_tcb: Tcb,
        launch_tcb: Tcb,
        firmware_major: u8,
        firmware_minor: u8,
        firmware_build: u8,
        launch_mitigations: u64,
        current_mitigations: u64,
        measurement: [u8; 48],
        host_data: [u8; 32],
        report_data: [u8; 64],
        id_key_digest: [u8; 48],
        author_key_digest: [u8; 48],
        chip_id: [u8; 64],
        azure_runtime_data: Bytes,
        provider: [u8; 128],
        root_key_hash: [u8; 32],
        valid_from: i64,
        valid_until: i64,
    }
    EnclaveClaims = "nsgx_enclave_claims_t" {
        level: u32,
        debug: c_int,
        mrenclave: [u8; 32],
        mrsigner: [u8; 32],
        product_id: u16,
        svn: u16,
        attributes: u64,
        xfrm: u64,
        config_id: [u8; 64],
        config_svn: u16,
        report_data: [u8; 64],
        monitor_svn: u16,
        platform_nonce: [u8; 32],
    }
    Claims = "nsgx_claims_t" { has_guest: c_int, guest: GuestClaims, has_enclave: c_int, enclave: EnclaveClaims, }
    Finding = "nsgx_finding_t" { outcome: u32, detail: [u8; 220], }
    Outcome = "nsgx_result_t" { verdict: u32, failed: u32, findings: [Finding; CHECK_COUNT], claims: Claims, }
}

pub type Verify = unsafe extern "C" fn(
    policy: &Policy,
    tpms: &TpmPolicy,
    cache: *mut c_void,
    evidence: *const u8,
    size: usize,
    time: i64,
    outcome: &mut Outcome,
    tpm: &mut TpmClaims,
) -> u32;

unsafe extern "C" {
    pub fn nsgx_evidence_cache_create() -> *mut c_void;
    pub fn nsgx_evidence_cache_free(cache: *mut c_void);
    pub fn nsgx_verify_quote_ex(
        policy: &Policy,
        tpms: &TpmPolicy,
        cache: *mut c_void,
        quote: *const u8,
        size: usize,
        time: i64,
        outcome: &mut Outcome,
        tpm: &mut TpmClaims,
    ) -> u32;
    pub fn nsgx_verify_tls_certificate_ex(
        policy: &Policy,
        tpms: &TpmPolicy,
        cache: *mut c_void,
        certificate: *const u8,
        size: usize,
        time: i64,
        outcome: &mut Outcome,
        tpm: &mut TpmClaims,
    ) -> u32;
    pub fn nsgx_verify_snp_report(
        policy: &Policy,
        cache: *mut c_void,
        report: *const u8,
        size: usize,
        time: i64,
        outcome: &mut Outcome,
    ) -> u32;
    pub fn nsgx_check_name(check: u32) -> *const c_char;
    pub fn nsgx_policy_load(path: *const c_char, problem: &mut Finding) -> *const Policy;
    pub fn nsgx_policy_tpms(policy: *const Policy) -> *const TpmPolicy;
    pub fn nsgx_policy_free(policy: *const Policy);
}

/// The string in a `char` array.
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes)).into_owned()
}

/// # Safety
///
/// `first` has `count` elements that stay as they are for `'list`. It may be null if there are none.
pub unsafe fn list<'list, T>(first: *const T, count: usize) -> &'list [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}
