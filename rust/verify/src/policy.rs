//! What to accept. docs/attestation.md explains each setting.

use crate::ffi::{self, Tcb, list};
use nsgx_types::Level;
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{array, fmt, ptr};

/// A generation of AMD's processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Product {
    /// Zen 3.
    Milan = 1,
    /// Zen 4, also Bergamo and Siena.
    Genoa,
    /// Zen 5.
    Turin,
}

impl Product {
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        [Self::Milan, Self::Genoa, Self::Turin].into_iter().find(|product| *product as u32 == number)
    }
}

/// An enclave to accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnclaveRule {
    /// The one with this measurement.
    Mrenclave([u8; 32]),
    /// Any of a signer's that is recent enough.
    Signer {
        /// The hash of the signer's key.
        mrsigner: [u8; 32],
        /// `ProdID`.
        product_id: u16,
        /// The lowest `ISVSVN`.
        minimum_svn: u16,
    },
}

/// An SEV-SNP guest to accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GuestRule {
    /// Its launch measurement.
    pub measurement: [u8; 48],
    /// The highest level that a monitor in it may claim.
    pub highest_level: Level,
}

/// Values of a TPM's SHA-256 bank, by register.
pub type Pcrs = [Option<[u8; 32]>; ffi::PCR_COUNT];

pub(crate) fn pcrs_from_c(pcrs: &ffi::Pcrs) -> Pcrs {
    array::from_fn(|index| (pcrs.mask >> index & 1 != 0).then_some(pcrs.values[index]))
}

/// A machine to accept by its TPM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TpmRule {
    /// The SHA-256 of the SubjectPublicKeyInfo of the monitor's TPM key.
    pub key_hash: [u8; 32],
    /// The hash is that of a CA that certifies such keys.
    pub by_ca: bool,
    /// The highest level that a monitor on it may claim.
    pub highest_level: Level,
    /// How it must have booted.
    pub pcrs: Pcrs,
}

/// What to accept. The default accepts nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// Accept a quote that no hardware vouches for. Anyone can make one with any content.
    pub allow_simulated: bool,
    /// Roots to accept beside AMD's, by the SHA-256 of their SubjectPublicKeyInfo.
    pub test_roots: Vec<(Product, [u8; 32])>,
    /// Certificates and CRLs in DER. None is trusted for being here.
    pub collateral: Vec<Vec<u8>>,
    /// Refuse unless a current CRL is at hand.
    pub require_crl: bool,
    /// The VMPL that must have asked for the SNP report.
    pub vmpl: u32,
    /// Accept a guest that its host can debug.
    pub allow_debug_guest: bool,
    /// Accept a guest that allows a migration agent.
    pub allow_migration: bool,
    /// Cloud providers whose VLEK may sign.
    pub providers: Vec<CString>,
    /// The lowest firmware versions. Once there is one entry, a product without one is refused.
    pub minimum_tcb: Vec<(Product, Tcb)>,
    /// The guests to accept.
    pub guests: Vec<GuestRule>,
    /// While `guests` is empty, accept any, up to [`Level::Process`]. Its owner can forge quotes.
    pub any_measurement: bool,
    /// The data that the host must have given at launch.
    pub host_data: Option<[u8; 32]>,
    /// The machines to accept by their TPM.
    pub tpms: Vec<TpmRule>,
    /// The lowest level to accept.
    pub minimum_level: Level,
    /// The enclaves to accept.
    pub enclaves: Vec<EnclaveRule>,
    /// While `enclaves` is empty, accept any.
    pub any_enclave: bool,
    /// Accept a debug enclave.
    pub allow_debug: bool,
    /// What the enclave must vouch for; in a bare SNP report, the guest.
    pub report_data: Option<[u8; 64]>,
    /// The nonce over which the platform's evidence must have been made.
    pub platform_nonce: Option<[u8; 32]>,
}

/// Why a policy file cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyError(String);

impl fmt::Display for PolicyError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for PolicyError {}

impl Policy {
    /// Reads a policy file, and the certificates and CRLs that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let path = CString::new(path.as_ref().as_os_str().as_bytes())
            .map_err(|_| PolicyError("the policy's path holds a NUL".into()))?;
        let mut problem = ffi::Finding { outcome: 0, detail: [0; 220] };
        // SAFETY: the path is terminated. A policy that the library returns has TPM rules, and all that it
        // points to is valid until it is freed.
        unsafe {
            let loaded = ffi::nsgx_policy_load(path.as_ptr(), &mut problem);
            if loaded.is_null() {
                return Err(PolicyError(ffi::text(&problem.detail)));
            }
            let policy = Self::from_c(&*loaded, &*ffi::nsgx_policy_tpms(loaded));
            ffi::nsgx_policy_free(loaded);
            policy
                .ok_or_else(|| PolicyError("the policy names a product that this crate does not know".into()))
        }
    }

    /// # Safety
    ///
    /// All that the two point to is valid.
    unsafe fn from_c(policy: &ffi::Policy, tpms: &ffi::TpmPolicy) -> Option<Self> {
        let enclave = |rule: &ffi::EnclaveRule| match *rule {
            ffi::EnclaveRule { hash, by_signer: 0, .. } => EnclaveRule::Mrenclave(hash),
            ffi::EnclaveRule { hash, product_id, minimum_svn, .. } => {
                EnclaveRule::Signer { mrsigner: hash, product_id, minimum_svn }
            }
        };
        let guest = |rule: &ffi::GuestRule| GuestRule {
            measurement: rule.measurement,
            highest_level: Level::from_number(rule.highest_level),
        };
        let tpm = |rule: &ffi::TpmRule| TpmRule {
            key_hash: rule.key_hash,
            by_ca: rule.by_ca != 0,
            highest_level: Level::from_number(rule.highest_level),
            pcrs: pcrs_from_c(&rule.pcrs),
        };
        // SAFETY: the caller's promise.
        unsafe {
            Some(Self {
                allow_simulated: policy.allow_simulated != 0,
                test_roots: (list(policy.test_roots, policy.test_root_count).iter())
                    .map(|root| Some((Product::from_number(root.product)?, root.key_hash)))
                    .collect::<Option<_>>()?,
                collateral: (list(policy.collateral, policy.collateral_count).iter())
                    .map(|bytes| list(bytes.data, bytes.size).to_vec())
                    .collect(),
                require_crl: policy.require_crl != 0,
                vmpl: policy.vmpl,
                allow_debug_guest: policy.allow_debug_guest != 0,
                allow_migration: policy.allow_migration != 0,
                providers: (list(policy.providers, policy.provider_count).iter())
                    .map(|name| CStr::from_ptr(*name).to_owned())
                    .collect(),
                minimum_tcb: (list(policy.tcb_floors, policy.tcb_floor_count).iter())
                    .map(|floor| Some((Product::from_number(floor.product)?, floor.minimum)))
                    .collect::<Option<_>>()?,
                guests: list(policy.guests, policy.guest_count).iter().map(guest).collect(),
                any_measurement: policy.any_measurement != 0,
                host_data: policy.host_data.as_ref().copied(),
                tpms: list(tpms.rules, tpms.rule_count).iter().map(tpm).collect(),
                minimum_level: Level::from_number(policy.minimum_level),
                enclaves: list(policy.enclaves, policy.enclave_count).iter().map(enclave).collect(),
                any_enclave: policy.any_enclave != 0,
                allow_debug: policy.allow_debug != 0,
                report_data: policy.report_data.as_ref().copied(),
                platform_nonce: policy.platform_nonce.as_ref().copied(),
            })
        }
    }

    /// Calls `using` with the C form, whose pointers are valid during that call.
    pub(crate) fn in_c<R>(&self, using: impl FnOnce(&ffi::Policy, &ffi::TpmPolicy) -> R) -> R {
        fn each<T, C>(items: &[T], convert: impl Fn(&T) -> C) -> Vec<C> {
            items.iter().map(convert).collect()
        }
        fn optional<T>(value: &Option<T>) -> *const T {
            value.as_ref().map_or(ptr::null(), ptr::from_ref)
        }
        let test_roots = each(&self.test_roots, |&(product, key_hash)| ffi::TestRoot {
            product: product as u32,
            key_hash,
        });
        let collateral = each(&self.collateral, |der| ffi::Bytes { data: der.as_ptr(), size: der.len() });
        let providers = each(&self.providers, |name| name.as_ptr());
        let floors =
            each(&self.minimum_tcb, |&(product, minimum)| ffi::TcbRule { product: product as u32, minimum });
        let guests = each(&self.guests, |rule| ffi::GuestRule {
            measurement: rule.measurement,
            highest_level: rule.highest_level as u32,
        });
        let enclaves = each(&self.enclaves, |rule| match *rule {
            EnclaveRule::Mrenclave(hash) => {
                ffi::EnclaveRule { hash, by_signer: 0, product_id: 0, minimum_svn: 0 }
            }
            EnclaveRule::Signer { mrsigner, product_id, minimum_svn } => {
                ffi::EnclaveRule { hash: mrsigner, by_signer: 1, product_id, minimum_svn }
            }
        });
        let tpms = each(&self.tpms, |rule| ffi::TpmRule {
            key_hash: rule.key_hash,
            by_ca: rule.by_ca.into(),
            highest_level: rule.highest_level as u32,
            pcrs: ffi::Pcrs {
                mask: rule.pcrs.iter().rfold(0, |mask, value| mask << 1 | u32::from(value.is_some())),
                values: rule.pcrs.map(Option::unwrap_or_default),
            },
        });
        let policy = ffi::Policy {
            allow_simulated: self.allow_simulated.into(),
            test_roots: test_roots.as_ptr(),
            test_root_count: test_roots.len(),
            collateral: collateral.as_ptr(),
            collateral_count: collateral.len(),
            require_crl: self.require_crl.into(),
            vmpl: self.vmpl,
            allow_debug_guest: self.allow_debug_guest.into(),
            allow_migration: self.allow_migration.into(),
            providers: providers.as_ptr(),
            provider_count: providers.len(),
            tcb_floors: floors.as_ptr(),
            tcb_floor_count: floors.len(),
            guests: guests.as_ptr(),
            guest_count: guests.len(),
            any_measurement: self.any_measurement.into(),
            host_data: optional(&self.host_data),
            minimum_level: self.minimum_level as u32,
            enclaves: enclaves.as_ptr(),
            enclave_count: enclaves.len(),
            any_enclave: self.any_enclave.into(),
            allow_debug: self.allow_debug.into(),
            report_data: optional(&self.report_data),
            platform_nonce: optional(&self.platform_nonce),
        };
        using(&policy, &ffi::TpmPolicy { rules: tpms.as_ptr(), rule_count: tpms.len() })
    }
}
