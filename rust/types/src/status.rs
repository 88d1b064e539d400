use std::fmt;

/// An `sgx_status_t`. Those that these crates can give have names; `sgx_error.h` has the rest.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
#[must_use]
pub struct Status(pub u32);

macro_rules! statuses {
    ($($name:ident = $code:literal, $meaning:literal;)*) => {
        impl Status {
            $(#[doc = $meaning] pub const $name: Self = Self($code);)*

            /// The name of the status's constant, if it has one.
            pub fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some(stringify!($name)),)*
                    _ => None,
                }
            }

            fn meaning(self) -> &'static str {
                match self {
                    $(Self::$name => $meaning,)*
                    _ => "see sgx_error.h",
                }
            }
        }
    };
}

statuses! {
    SUCCESS = 0x0000, "no error";
    UNEXPECTED = 0x0001, "the callee failed";
    INVALID_PARAMETER = 0x0002, "an argument was refused";
    OUT_OF_MEMORY = 0x0003, "out of memory; an enclave's heap is its HeapMaxSize";
    ENCLAVE_LOST = 0x0004, "the enclave's process is gone, or this is a forked child";
    INVALID_STATE = 0x0005, "the call does not fit the present state";
    FEATURE_NOT_SUPPORTED = 0x0008, "this SDK or machine lacks the feature";
    INVALID_FUNCTION = 0x1001, "the other side has no such function";
    OUT_OF_TCS = 0x1003, "all of the enclave's threads are in use; raise TCSNum";
    ENCLAVE_CRASHED = 0x1006, "the enclave has crashed; a debug enclave prints why";
    ECALL_NOT_ALLOWED = 0x1007, "the ECALL is private, or the OCALL in progress does not allow it";
    STACK_OVERRUN = 0x1009, "the enclave overran its stack; raise StackMaxSize";
    INVALID_ENCLAVE = 0x2001, "the image is not an enclave";
    INVALID_ENCLAVE_ID = 0x2002, "there is no such enclave";
    INVALID_SIGNATURE = 0x2003, "the image does not match its signature";
    NDEBUG_ENCLAVE = 0x2004, "the enclave is signed with DisableDebug";
    OUT_OF_EPC = 0x2005, "there is no room for the enclave";
    NO_DEVICE = 0x2006, "the monitor cannot run; `nsgx info` says why";
    INVALID_METADATA = 0x2009, "the image is not signed, or its metadata is damaged";
    ENCLAVE_FILE_ACCESS = 0x200f, "the enclave's file cannot be read";
    MAC_MISMATCH = 0x3001, "the data was changed, or is another enclave's, machine's or level's";
    INVALID_ATTRIBUTE = 0x3002, "the enclave's attributes do not allow it";
    INVALID_CPUSVN = 0x3003, "the data is from a later platform version";
    INVALID_ISVSVN = 0x3004, "the data is from a later version of the enclave";
    SERVICE_UNAVAILABLE = 0x4001, "there is no root key or root of trust; `nsgx info` says why";
    BUSY = 0x400a, "asked too often; try again later";
}

impl Status {
    /// `Ok` for `SUCCESS`, and any other status as the error.
    #[inline]
    pub fn into_result(self) -> Result<(), Self> {
        if self == Self::SUCCESS { Ok(()) } else { Err(self) }
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => out.write_str(name),
            None => write!(out, "{:#06x}", self.0),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "SGX status {self:?}: {}", self.meaning())
    }
}

impl std::error::Error for Status {}
