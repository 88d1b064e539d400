/// An `sgx_target_info_t`: names the enclave or monitor that is to check a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(8))]
pub struct TargetInfo(pub [u8; 512]);

/// An `sgx_report_t`: an enclave's identity and 64 bytes of its choosing, under a MAC that only the target
/// can check. Until the target has done so, the fields are mere claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(8))]
pub struct Report(pub [u8; 432]);

impl Report {
    fn field<const SIZE: usize>(&self, offset: usize) -> [u8; SIZE] {
        std::array::from_fn(|index| self.0[offset + index])
    }

    /// Whether the enclave is open to a debugger.
    pub fn is_debug(&self) -> bool {
        const DEBUG_FLAG: u64 = 2;
        u64::from_le_bytes(self.field(48)) & DEBUG_FLAG != 0
    }

    /// The hash of the enclave's code and layout.
    pub fn mrenclave(&self) -> [u8; 32] {
        self.field(64)
    }

    /// The hash of the signer's public key.
    pub fn mrsigner(&self) -> [u8; 32] {
        self.field(128)
    }

    /// The configuration's `ProdID`.
    pub fn product_id(&self) -> u16 {
        u16::from_le_bytes(self.field(256))
    }

    /// The configuration's `ISVSVN`.
    pub fn svn(&self) -> u16 {
        u16::from_le_bytes(self.field(258))
    }

    /// What the enclave chose to vouch for.
    pub fn data(&self) -> [u8; 64] {
        self.field(320)
    }
}
